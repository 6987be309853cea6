"""A Pipecat transport for a V.253 voice modem: one call, full duplex, mu-law."""

import asyncio
import audioop
import contextlib
import os
import re
import signal
import time
import tty

import numpy as np
from pipecat.frames.frames import InputAudioRawFrame, OutputAudioRawFrame, StartFrame
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams

LINE_RATE = 8000
MODEL_RATE = 16000  # what Whisper and Smart Turn take
AHEAD_SECONDS = 0.06
DLE = b"\x10"
SHIELDED = re.compile(b"\x10(?:(\x10)|.)", re.DOTALL)
# Doubles the rate with a delay of 2 ms; Pipecat's stream resampler holds audio back longer.
UPSAMPLER = np.sinc(np.arange(-32, 33) / 2) * np.kaiser(65, 7)


def answer(path: str) -> int:
    """Sets the modem up, waits for a ring, answers, and returns the streaming port."""
    port = os.open(path, os.O_RDWR | os.O_NOCTTY)
    tty.setraw(port)

    def send(command: str, expected: bytes) -> None:
        os.write(port, command.encode())
        reply = b""
        while not reply.endswith(expected + b"\r\n"):
            byte = os.read(port, 1)
            reply += byte
            if not byte or reply.endswith(b"ERROR"):
                raise OSError(f"the modem refused {command!r}")

    send("ATE0\r", b"OK")
    send("AT+VCID=1\r", b"OK")
    send("", b"RING")
    send("AT+FCLASS=8;+VSM=131,8000;+VSD=0,0;+VIT=0;+VLS=1\r", b"OK")
    send("AT+VTR\r", b"CONNECT")
    return port


class ModemInput(BaseInputTransport):
    def __init__(self, port: int) -> None:
        super().__init__(TransportParams(audio_in_enabled=True))
        self._port = port

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)
        self._reader = self.create_task(self._read_until_unplugged())

    async def cleanup(self) -> None:
        await self.cancel_task(self._reader)
        await super().cleanup()

    async def _read_until_unplugged(self) -> None:
        """An interrupted benchmark must leave no bot or language model running."""
        with contextlib.suppress(OSError):
            await self._read()
        signal.raise_signal(signal.SIGTERM)

    async def _read(self) -> None:
        stream = asyncio.StreamReader()
        await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(stream),
            os.fdopen(os.dup(self._port), "rb", 0),
        )
        history: np.ndarray = np.zeros(len(UPSAMPLER) - 1)
        while data := await stream.read(4096):
            if (len(data) - len(data.rstrip(DLE))) % 2:
                data += await stream.readexactly(1)
            if mulaw := SHIELDED.sub(rb"\1", data):
                samples = np.frombuffer(audioop.ulaw2lin(mulaw, 2), np.int16)
                padded = np.concatenate([history, np.kron(samples, [1, 0])])
                history = padded[-len(history) :]
                wide = np.convolve(padded, UPSAMPLER, "valid").clip(-32768, 32767)
                pcm = wide.astype(np.int16).tobytes()
                await self.push_audio_frame(InputAudioRawFrame(pcm, MODEL_RATE, 1))


class ModemOutput(BaseOutputTransport):
    """Sends nothing between replies, so a reply never queues behind silence."""

    def __init__(self, port: int) -> None:
        super().__init__(
            TransportParams(audio_out_enabled=True, audio_out_10ms_chunks=2)
        )
        self._port = port
        self._played_until = 0.0

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame: OutputAudioRawFrame) -> bool:
        mulaw = audioop.lin2ulaw(frame.audio, 2)
        os.write(self._port, mulaw.replace(DLE, DLE + DLE))
        now = time.monotonic()
        self._played_until = max(self._played_until, now) + len(mulaw) / LINE_RATE
        await asyncio.sleep(self._played_until - AHEAD_SECONDS - now)
        return True
