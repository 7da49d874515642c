extends Object
## The script of the `Engine` singleton. An object's script is offered each assignment first, so
## this keeps the game from turning off error messages, which would silence every logger.


func _set(property: StringName, _value: Variant) -> bool:
	return property == &"print_error_messages"
