extends RefCounted
## Paces the game's frames, and times them.
##
## The engine is made to run flat out, and the sleeping is done here. A frame is then all that lies
## between two sleeps: physics, RPC handlers, `_process`, deferred calls and timers alike.

const DEFAULT_FPS: float = 60.0
const SCHEDSTAT: String = "/proc/thread-self/schedstat"
const FRAME: String = (
	'{"at_us":%d,"wall_us":%d,"own_us":%d,' + '"cpu_us":%d,"harness_us":%d,"late_us":%d}'
)

## Whether frames are kept. Those of loading and joining are not.
var is_recording: bool = false

## Linux only. Without it, `own_us` is `wall_us`.
var _schedstat: FileAccess = FileAccess.open(SCHEDSTAT, FileAccess.READ)
var _offset_us: int
var _fixed_fps: float
var _fps: float = DEFAULT_FPS
var _due_us: int = 0
## The numbers of each frame, in the order of FRAME.
var _frames: Array = []

var _began := Reading.new()
var _ended := Reading.new()
var _aside_us: int = 0
var _harness_us: int = 0
var _late_us: int = 0


## The main thread's clocks at one moment.
class Reading:
	var wall_us: int
	## Exact only just after a sleep: the kernel adds to it when a thread leaves its CPU.
	var cpu_us: int
	## How long the thread has been ready to run without a CPU, in all its life.
	var waited_us: int

	func read_scheduler(file: FileAccess) -> void:
		if file:
			# Without the flush, the last reading comes again out of a buffer.
			file.seek(0)
			file.flush()
			var nanoseconds: PackedFloat64Array = file.get_line().split_floats(" ")
			cpu_us = int(nanoseconds[0] / 1000.0)
			waited_us = int(nanoseconds[1] / 1000.0)


## With an `fps` of 0 the game's own limit holds, if it sets one.
func _init(epoch_us: int, fps: float) -> void:
	_offset_us = int(Time.get_unix_time_from_system() * 1e6) - epoch_us - Time.get_ticks_usec()
	_fixed_fps = fps


## The time since the run began.
func now_us() -> int:
	return maxi(Time.get_ticks_usec() + _offset_us, 0)


func end_frame() -> void:
	_ended.wall_us = now_us()
	_ended.read_scheduler(_schedstat)


## Sleeps until the next frame is due.
func begin_frame() -> void:
	var rested_us: int = now_us()
	_due_us = maxi(_due_us + _period_us(), rested_us)
	OS.delay_usec(_due_us - rested_us)
	var woke_us: int = now_us()
	var began := Reading.new()
	began.read_scheduler(_schedstat)
	var read_us: int = now_us()

	var overslept_us: int = maxi(woke_us - _due_us, 0)
	var starved_us: int = maxi(began.waited_us - _ended.waited_us - overslept_us, 0)
	var busy_us: int = rested_us - _ended.wall_us + read_us - woke_us
	var harness_us: int = maxi(busy_us - starved_us, 0) + _aside_us
	if is_recording and _began.wall_us > 0:
		_record(began.cpu_us - _began.cpu_us - harness_us)
	_began = began
	_began.wall_us = now_us()
	harness_us += _began.wall_us - read_us
	_aside_us = 0
	_harness_us = harness_us
	_late_us = overslept_us + starved_us


## Within a frame, does work that is the add-on's and cannot wait.
func aside(work: Callable) -> void:
	var began_us: int = Time.get_ticks_usec()
	work.call()
	_aside_us += Time.get_ticks_usec() - began_us


## The `frames` of a batch of samples, as JSON.
func take_frames() -> String:
	var frames: String = (FRAME + ",").repeat(_frames.size() / FRAME.count("%")) % _frames
	_frames.clear()
	return "[%s]" % frames.trim_suffix(",")


func _record(cpu_us: int) -> void:
	var wall_us: int = maxi(_ended.wall_us - _began.wall_us - _aside_us, 0)
	var own_us: int = clampi(wall_us - (_ended.waited_us - _began.waited_us), 0, wall_us)
	var used_us: int = clampi(cpu_us, 0, own_us)
	_frames.append_array([_began.wall_us, wall_us, own_us, used_us, _harness_us, _late_us])


## Takes over the engine's two ways of sleeping, which the game may set at any time.
func _period_us() -> int:
	if Engine.max_fps > 0:
		_fps = Engine.max_fps
		Engine.max_fps = 0
	OS.low_processor_usage_mode_sleep_usec = 0
	return int(1e6 / (_fixed_fps if _fixed_fps > 0.0 else _fps))
