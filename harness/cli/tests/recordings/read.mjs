// Reads a recording by its indexes, and prints its logs.

import assert from "node:assert";
import { readFileSync } from "node:fs";

import { McapIndexedReader } from "@mcap/core";
import { decompress } from "fzstd";

const file = readFileSync(process.argv[1]);
const reader = await McapIndexedReader.Initialize({
  readable: {
    size: async () => BigInt(file.length),
    read: async (offset, size) => file.subarray(Number(offset), Number(offset + size)),
  },
  decompressHandlers: { zstd: (bytes) => decompress(bytes) },
});

const logs = [];
let count = 0n;
for await (const { channelId, data } of reader.readMessages()) {
  count += 1n;
  if (reader.channelsById.get(channelId).topic === "/logs") {
    logs.push(JSON.parse(new TextDecoder().decode(data)));
  }
}
assert.equal(count, reader.statistics.messageCount);
console.log(JSON.stringify(logs));
