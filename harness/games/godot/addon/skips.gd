extends RefCounted
## Counts what the add-on keeps from a check, so that the report can show it.

## By check, what and why.
var _counts: Dictionary[Array, int] = {}
var _once: Dictionary[Array, bool] = {}


func add(check: String, what: String, why: String) -> void:
	var key: Array = [check, what, why]
	_counts[key] = _counts.get(key, 0) + 1


## For something that lasts, and so would be added over and over.
func add_once(check: String, what: String, why: String) -> void:
	if [check, what, why] not in _once:
		_once[[check, what, why]] = true
		add(check, what, why)


## The probe's messages for all that has been added since the last call.
func take() -> Array[Dictionary]:
	var messages: Array[Dictionary] = []
	for key: Array in _counts:
		messages.append(
			{
				"type": "skipped",
				"check": key[0],
				"what": key[1],
				"why": key[2],
				"count": _counts[key]
			}
		)
	_counts.clear()
	return messages
