// Just enough of a SIP phone to ring the daemon on loopback and speak.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { until } from "./site.js";

const FRAME_SAMPLES = 160;
const FRAME_MS = 20;
const SILENCE = 0xff;

async function socket() {
  const opened = createSocket("udp4").bind(0, "127.0.0.1").unref();
  await once(opened, "listening");
  return opened;
}

/** A line for `Site.start`, on a port that is free. */
export async function sipLine() {
  const probe = await socket();
  const { port } = probe.address();
  probe.close();
  return `sip:127.0.0.1:${port}`;
}

/** Rings the line, and gives the call once it is answered. */
export async function ring(line, { name = "", number = "2025550123" } = {}) {
  const [signalling, media, id, port] = [await socket(), await socket(), randomUUID(), Number(line.split(":")[2])];
  const [here, target] = [`127.0.0.1:${signalling.address().port}`, `sip:100@127.0.0.1:${port}`];
  let to = `<${target}>`;
  let answer;
  signalling.on("message", (bytes) => String(bytes).startsWith("SIP/2.0 200") && (answer ??= String(bytes)));
  const send = (method, sequence, body = "") => {
    const headers = [
      `${method} ${target} SIP/2.0`,
      `Via: SIP/2.0/UDP ${here};branch=z9hG4bK${method}${id}`,
      `From: "${name}" <sip:${number}@127.0.0.1>;tag=phone`,
      `To: ${to}`,
      `Call-ID: ${id}`,
      `CSeq: ${sequence} ${method}`,
      `Contact: <sip:${number}@${here}>`,
      "Max-Forwards: 70",
      ...(body ? ["Content-Type: application/sdp"] : []),
      `Content-Length: ${body.length}`,
    ];
    signalling.send(`${headers.join("\r\n")}\r\n\r\n${body}`, port, "127.0.0.1");
  };
  const offer = [
    "v=0",
    "o=- 1 1 IN IP4 127.0.0.1",
    "s=-",
    "c=IN IP4 127.0.0.1",
    "t=0 0",
    `m=audio ${media.address().port} RTP/AVP 0`,
    "",
  ];
  send("INVITE", 1, offer.join("\r\n"));
  await until(() => answer, "the call to be answered");
  to = answer.match(/^To: (.*)$/m)[1];
  send("ACK", 1);

  const [mediaPort, began, waiting] = [Number(answer.match(/m=audio (\d+)/)[1]), performance.now(), []];
  let sent = 0;
  const timer = setInterval(() => {
    for (; sent * FRAME_MS < performance.now() - began; sent++) {
      const packet = Buffer.alloc(12 + FRAME_SAMPLES, SILENCE);
      packet.writeUInt32BE(0x8000_0000 + (sent & 0xffff));
      packet.writeUInt32BE(sent * FRAME_SAMPLES, 4);
      packet.set(waiting.splice(0, FRAME_SAMPLES), 12);
      media.send(packet, mediaPort, "127.0.0.1");
    }
  }, FRAME_MS).unref();
  return {
    /** Plays a WAV file that `tipring say` wrote, to its end. */
    async say(file) {
      const wav = readFileSync(file);
      assert.deepEqual([wav.readUInt32LE(24), wav.readUInt16LE(34)], [8000, 16]);
      for (let at = wav.indexOf("data") + 8; at < wav.length; at += 2) waiting.push(mulaw(wav.readInt16LE(at)));
      await until(() => !waiting.length);
    },
    hangUp() {
      clearInterval(timer);
      send("BYE", 2);
    },
  };
}

/** ITU-T G.711. */
function mulaw(sample) {
  const size = Math.min(Math.abs(sample), 32635) + 132;
  const segment = 24 - Math.clz32(size);
  return ~((sample < 0 ? 0x80 : 0) | (segment << 4) | ((size >> (segment + 3)) & 15)) & 0xff;
}
