extends SceneTree
## A frame has `own_us` and `cpu_us` only where the kernel counts them. Run it with
## `godot --headless --script`: it must print no error.

const BnClock := preload("../addon/clock.gd")


func _init() -> void:
	quit()
	var zeros: FileAccess = FileAccess.create_temp(FileAccess.WRITE)
	zeros.store_line("0 0 0")
	zeros.flush()
	for schedstat: String in ["/nowhere", zeros.get_path()]:
		var frame: Dictionary = _sleepy_frame(schedstat)
		assert(frame.wall_us >= 30_000 and not ("own_us" in frame or "cpu_us" in frame), str(frame))
	if FileAccess.file_exists(BnClock.SCHEDSTAT):
		var frame: Dictionary = _sleepy_frame(BnClock.SCHEDSTAT)
		assert(frame.own_us > 20_000 and frame.cpu_us < frame.own_us - 10_000, str(frame))


func _sleepy_frame(schedstat: String) -> Dictionary:
	var clock := BnClock.new(0, 60.0, schedstat)
	clock.end_frame()
	clock.is_recording = true
	clock.begin_frame()
	OS.delay_msec(30)
	clock.end_frame()
	return JSON.parse_string(clock.take_frames())[0]
