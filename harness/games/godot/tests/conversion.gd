extends SceneTree
## Whatever JSON is given for whatever type, the result has that type or is refused, and can be
## written as JSON again. Run it with `godot --headless --script`: it must print no error.

const BnConversion := preload("../addon/act/conversion.gd")
const BnValues := preload("../addon/values.gd")
const BnWire := preload("../addon/wire.gd")

const SAMPLES: String = """[
	null, true, 0, -1.5, 1e300, "nan", "-inf", "", "7", "\\u0001\\u000b\\\\v", [], [1, "a", [2]],
	[1, 2], [[1, 2], [3, 4]], [0, 0, 0, "inf"], {},
	{"x": 1, "y": 2}, {"x": "a", "y": []}, {"a": {"b": null}}
]"""
const FILLERS: Dictionary = {
	"any": "nan",
	"bool": true,
	"integer": -1e300,
	"number": "inf",
	"text": "",
	"list": [1.0],
	"table": {}
}


func _init() -> void:
	for type: int in range(1, TYPE_MAX):
		var shape: Variant = BnValues.shape(type)
		if shape != null:
			for json: Variant in JSON.parse_string(SAMPLES):
				_converts(json, type)
			assert(_converts(_fill(shape), type), "its own shape is no %s" % type_string(type))
	_long_values_differ_by_their_ends()
	assert(BnValues.fits([[1, 2], {1: "12345678"}], 2))
	for long: Variant in [[[1, 2, 3]], {1: "123456789"}, PackedByteArray([1, 2, 3])]:
		assert(not BnValues.fits(long, 2), str(long))
	quit()


func _converts(json: Variant, type: int) -> bool:
	var conversion := BnConversion.new(Callable())
	var value: Variant = conversion.to(json, type)
	assert(conversion.error or typeof(value) == type, "%s as %s" % [json, type_string(type)])
	var line: String = BnWire.stringify(BnValues.encode([value], 2))
	assert(line == line.strip_escapes() and JSON.parse_string(line) is Array, line)
	return conversion.error.is_empty()


func _fill(shape: Variant) -> Variant:
	return shape.map(_fill) if shape is Array else FILLERS[shape]


func _long_values_differ_by_their_ends() -> void:
	var pairs: Array = [
		["a".repeat(99) + "b", "a".repeat(99) + "c"],
		[[1, 2, 3], [1, 2, 4]],
		[{1: 1, 2: 2, 3: 3}, {1: 1, 2: 2, 3: 4}],
	]
	for pair: Array in pairs:
		assert(BnValues.encode(pair[0], 2) != BnValues.encode(pair[1], 2), str(pair))
	assert(BnValues.encode({1: 1, 2: 2, 3: 3}, 2) == BnValues.encode({3: 3, 2: 2, 1: 1}, 2))
