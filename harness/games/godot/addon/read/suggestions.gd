extends RefCounted
## The parts of a message that say what there is instead.

const MOST_LISTED: int = 12
const SIMILAR: float = 0.5


static func listed(names: Array) -> String:
	var more: int = names.size() - MOST_LISTED
	return ", ".join(names.slice(0, MOST_LISTED)) + (" and %d more" % more if more > 0 else "")


## Follows a sentence that says that `wanted` is not there.
static func instead(wanted: String, names: Array) -> String:
	var nearest: String = ""
	var best: float = SIMILAR
	for name: String in names:
		var likeness: float = name.to_lower().similarity(wanted.to_lower())
		if likeness > best:
			nearest = name
			best = likeness
	if nearest:
		return ". Did you mean `%s`?" % nearest
	return ". It has: %s" % listed(names) if names else ""
