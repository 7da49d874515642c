extends SceneTree
## What snapshots make of values that are large, that hold objects, or that hold themselves.

const BnEncoding := preload("../addon/world/encoding.gd")


class Item:
	var count: int = 1
	var weight: float = 0.5
	var is_local: bool = true
	var icon: Node
	var holder: Item
	var tags: Array = []
	var worth: int:
		get:
			push_error("a getter was run")
			return 0


func _initialize() -> void:
	_test_records()
	_test_summaries()
	quit()


func _test_records() -> void:
	var item := Item.new()
	item.icon = root
	_expect(_read({7: item}), {"7": {"count": 1, "tags": []}})
	item.holder = item
	_expect(_read(item), {"count": 1, "holder": {"count": 1, "tags": []}, "tags": []})
	item.holder = null
	var freed := Node.new()
	var mixed: Array = [freed, item]
	freed.free()
	_expect(_read(mixed), [null, {"count": 1, "tags": []}])
	item.tags = range(400)
	_expect([_read({7: item}), _read(item), _read(root)], [{"7": null}, null, null])


func _test_summaries() -> void:
	var grid: Array = range(30).map(func(_row: int) -> Array: return range(30))
	var before: Dictionary = _read(grid)
	grid[29][29] = root
	var with_a_node: Dictionary = _read(grid)
	grid[29][29] = grid
	_expect([before != with_a_node, with_a_node == _read(grid)], [true, true])
	grid.clear()
	var tables: Array[Dictionary] = [{}, {}]
	for at: int in 400:
		tables[0][Vector2i(at, 0)] = str(at)
		tables[1][Vector2i(399 - at, 0)] = str(399 - at)
	_expect(["@checksum" in _read(tables[0]), _read(tables[0]) == _read(tables[1])], [true, true])
	_expect(_read(range(400).map(func(it: int) -> float: return it)), {"@size": 400})
	_expect(_read(range(30_000)), {"@size": 30_000})


func _read(value: Variant) -> Variant:
	return BnEncoding.of(BnEncoding.bounded(value))


func _expect(found: Variant, wanted: Variant) -> void:
	if [found] != [wanted]:
		push_error("%s should be %s" % [found, wanted])
