"""Reads a recording by its index and as a stream, and prints its scenario and its logs."""

import json
import sys

from mcap.reader import NonSeekingReader, make_reader

with open(sys.argv[1], "rb") as file:
    reader = make_reader(file, validate_crcs=True)
    messages = [(channel, message) for _, channel, message in reader.iter_messages()]
    assert reader.get_summary().statistics.message_count == len(messages)
    logs = [json.loads(message.data) for _, _, message in reader.iter_messages(topics=["/logs"])]

with open(sys.argv[1], "rb") as file:
    streamed = NonSeekingReader(file, validate_crcs=True).iter_messages()
    assert sum(1 for _ in streamed) == len(messages)

documents = [json.loads(it.data) for channel, it in messages if channel.message_encoding == "json"]
print(json.dumps({"scenario": documents[0]["scenario"], "logs": logs}))
