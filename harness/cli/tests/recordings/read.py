"""Reads a recording by its index and as a stream, prints its scenario and its logs, and writes a copy."""

import json
import sys

from mcap.reader import NonSeekingReader, make_reader
from mcap.writer import Writer

with open(sys.argv[1], "rb") as file:
    reader = make_reader(file, validate_crcs=True)
    messages = [(channel, message) for _, channel, message in reader.iter_messages()]
    assert reader.get_summary().statistics.message_count == len(messages)
    logs = [json.loads(message.data) for _, _, message in reader.iter_messages(topics=["/logs"])]

with open(sys.argv[1], "rb") as file:
    streamed = NonSeekingReader(file, validate_crcs=True).iter_messages()
    assert sum(1 for _ in streamed) == len(messages)

with open(sys.argv[2], "wb") as file:
    writer, ids = Writer(file), {}
    writer.start()
    for channel, it in messages:
        if channel.id not in ids:
            ids[channel.id] = writer.register_channel(channel.topic, channel.message_encoding, 0)
        writer.add_message(ids[channel.id], it.log_time, it.data, it.publish_time)
    writer.finish()

documents = [json.loads(it.data) for channel, it in messages if channel.message_encoding == "json"]
print(json.dumps({"scenario": next(it["scenario"] for it in documents if "format" in it), "logs": logs}))
