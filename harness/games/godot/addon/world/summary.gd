extends RefCounted
## What stands for a collection that is too large to send: its size, and perhaps a checksum.
##
## Only a list, a grid or a table of whole numbers, flags or words has one. It is made by the
## engine's conversions, which are quick, and leave out any node or collection among the values.

## How many values a checksum may cover. A table has to be sorted, so each entry counts for more.
const MOST_VALUES: int = 20_000
const ENTRY: int = 10
const WHOLE: Array[int] = [TYPE_BOOL, TYPE_INT]
const WORDS: Array[int] = [TYPE_STRING, TYPE_STRING_NAME]
const KEYS: Array[int] = [TYPE_INT, TYPE_STRING, TYPE_VECTOR2I, TYPE_VECTOR3I, TYPE_VECTOR2]


static func of(collection: Variant) -> Dictionary:
	var parts: Array = _of_table(collection) if collection is Dictionary else _of_list(collection)
	var summary: Dictionary = {"@size": collection.size()}
	if parts and null not in parts:
		summary["@checksum"] = "%08x" % hash(parts)
	return summary


static func _of_table(table: Dictionary) -> Array:
	if table.size() * ENTRY > MOST_VALUES or typeof(table.keys()[0]) not in KEYS:
		return []
	var sorted: Dictionary = table.duplicate()
	sorted.sort()
	return [sorted.keys(), _plain(sorted.values())]


static func _of_list(list: Variant) -> Array:
	var is_a_grid: bool = typeof(list[0]) >= TYPE_ARRAY
	var count: int = list.size() * (maxi(list[0].size(), ENTRY) if is_a_grid else 1)
	if count > MOST_VALUES:
		return []
	return list.map(_plain) if is_a_grid else [_plain(list)]


## A row as an array that is the same on every peer that holds the same, or null.
static func _plain(row: Variant) -> Variant:
	if typeof(row) < TYPE_ARRAY or row.is_empty() or row.size() > MOST_VALUES:
		return null
	if typeof(row[0]) in WHOLE:
		return PackedInt64Array(row) if row is Array else row
	return PackedStringArray(row) if typeof(row[0]) in WORDS else null
