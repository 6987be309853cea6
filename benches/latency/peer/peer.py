"""The peer: a Pipecat bot that answers one call. The latency benchmark runs it.

Each departure from Pipecat's defaults is in its favour.
"""

import argparse
import asyncio
import contextlib
import functools
import os
import re
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import peer_line
import soxr
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADParams
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.workers.runner import WorkerRunner

GREETING = "Good day."
MENU: dict[str, str] = {
    "book|visit": "Bookings.",
    "bill|pay": "Billing.",
    "": "Front desk.",
}
REPLIES: dict[str, dict[str, str]] = {
    # The first pattern found in the transcript chooses the reply.
    "yes_no": {r"\by(es|eah|ep)\b": "Glad to hear it.", "": "Never mind."},
    "intent": MENU,
    "noisy": MENU,
    "many_sentences": MENU,
    "dictation": {"": "Noted."},
    "generated": {},
}
# The same instruction as in flows/generated.yaml.
PROMPT = (
    "You answer an office's phone. "
    "In one short sentence, acknowledge the caller's words."
)
SILENCE_PEAK = 161  # -40 dBm0
# Pipecat advises a measured value for a local STT. It is only a fallback: Whisper's
# transcripts are marked final, and a final transcript ends the wait at once.
STT_P99_SECONDS = 0.7
# With its defaults (0.2 s, 0.7) the VAD overlooks more than a third of one-word answers.
ONE_WORD_VAD = VADParams(start_secs=0.1, confidence=0.5)


class Responder(FrameProcessor):
    """Answers with a pre-rendered reply, or gives the LLM the caller's last turn alone."""

    def __init__(self, replies: dict[str, str], tts: PiperTTSService) -> None:
        super().__init__()
        self._replies = replies
        self.sounds = {
            text: render(tts, text) for text in (GREETING, *replies.values())
        }

    def speech(self, text: str) -> list[frames.Frame]:
        sound = frames.TTSAudioRawFrame(self.sounds[text], peer_line.LINE_RATE, 1)
        return [sound, frames.TTSStoppedFrame()]

    async def process_frame(
        self, frame: frames.Frame, direction: FrameDirection
    ) -> None:
        await super().process_frame(frame, direction)
        output = [frame]
        if isinstance(frame, frames.LLMContextFrame):
            turn: list[Any] = frame.context.get_messages()[-1:]
            frame.context.set_messages(turn)
            log_heard(turn[0]["content"])
            for pattern, reply in self._replies.items():
                if re.search(pattern, turn[0]["content"], re.IGNORECASE):
                    output = self.speech(reply)
                    break
        for item in output:
            await self.push_frame(item, direction)


def log_heard(words: str) -> None:
    """The benchmark counts word errors from these lines."""
    print("heard:", *words.split(), flush=True)


def render(tts: PiperTTSService, text: str) -> bytes:
    """Speaks the text at the line's rate, without its leading silence."""
    wide = np.concatenate(
        [chunk.audio_int16_array for chunk in tts._voice.synthesize(text)]
    )
    narrow = soxr.resample(wide, tts._voice.config.sample_rate, peer_line.LINE_RATE)
    return bytes(narrow[np.argmax(np.abs(narrow) > SILENCE_PEAK) :].tobytes())


def whisper(folder: Path, warm_up: bytes) -> WhisperSTTService:
    stt = WhisperSTTService(
        device="cpu",
        compute_type="int8",
        ttfs_p99_latency=STT_P99_SECONDS,
        settings=WhisperSTTService.Settings(model=str(folder), no_speech_prob=1.0),
    )
    model: Any = stt._model
    # Pipecat has no setting for these, and would search 5 beams and retry hotter.
    model.transcribe = functools.partial(
        model.transcribe,
        beam_size=1,
        temperature=0,
        without_timestamps=True,
        max_new_tokens=64,
    )
    sound = soxr.resample(
        np.frombuffer(warm_up, np.int16), peer_line.LINE_RATE, peer_line.MODEL_RATE
    )
    list(model.transcribe(sound.astype(np.float32) / 32768, language="en")[0])
    return stt


@contextlib.contextmanager
def llama_server(home: Path, gguf: str) -> Iterator[str]:
    """Runs llama-server on a free loopback port, and yields its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    program, model = home.resolve() / "llama/bin/llama-server", os.path.abspath(gguf)
    command = [str(program), "--model", model, "--host", "127.0.0.1", "--port", port]
    command += ["--threads", "2", "--ctx-size", "512", "--parallel", "1"]
    command += ["--cache-ram", "0", "--log-disable"]
    # The kernels that `setup` built for this processor.
    native = {"LD_PRELOAD": "./libggml-base.so:./libggml-cpu.so:./libggml.so"}
    with subprocess.Popen(
        command, cwd=home / "ggml", env=os.environ | native
    ) as server:
        try:
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


async def language_model(address: str) -> OpenAILLMService:
    """Returns once the server has answered, and so has the system prompt in its cache."""
    # Stopping at the first sentence's end spares the wait for Pipecat's sentence look-ahead.
    extra = {"stop": [".", "!", "?"], "extra_body": {"cache_prompt": True}}
    settings = OpenAILLMService.Settings(
        model="local",
        system_instruction=PROMPT,
        temperature=0,
        max_tokens=24,
        extra=extra,
    )
    llm = OpenAILLMService(base_url=address, api_key="unused", settings=settings)
    deadline = time.monotonic() + 60
    while True:
        try:
            await llm.run_inference(LLMContext([{"role": "user", "content": GREETING}]))
            return llm
        except Exception:  # still loading
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(0.5)


async def serve(args: argparse.Namespace, cleanup: contextlib.ExitStack) -> None:
    tts = PiperTTSService(
        download_dir=args.home / "piper/en/en_US/ljspeech/medium",
        settings=PiperTTSService.Settings(voice="en_US-ljspeech-medium"),
    )
    responder = Responder(REPLIES[args.scenario], tts)
    stt = whisper(args.home / "whisper", responder.sounds[GREETING])
    # The default strategies: the VAD starts a turn, and Smart Turn ends it.
    vad = ONE_WORD_VAD if args.scenario == "yes_no" else VADParams()
    turns = LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer(params=vad))
    stages = [
        stt,
        LLMContextAggregatorPair(LLMContext(), user_params=turns).user(),
        responder,
    ]
    if args.scenario == "generated":
        address = cleanup.enter_context(llama_server(args.home, args.gguf))
        stages += [await language_model(address), tts]
    del tts  # fixed replies need no voice in memory

    port = peer_line.answer(args.port)
    worker = PipelineWorker(
        Pipeline([peer_line.ModemInput(port), *stages, peer_line.ModemOutput(port)]),
        params=PipelineParams(
            audio_in_sample_rate=peer_line.MODEL_RATE,
            audio_out_sample_rate=peer_line.LINE_RATE,
        ),
        enable_rtvi=False,
    )
    await worker.queue_frames(responder.speech(GREETING))
    runner = WorkerRunner(handle_sigterm=True)
    await runner.add_workers(worker)
    await runner.run()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=REPLIES)
    parser.add_argument("port", help="the modem's tty")
    parser.add_argument("home", type=Path, help="the folder given to `setup`")
    parser.add_argument("gguf", help="the language model, for `generated`")
    with contextlib.ExitStack() as cleanup:
        asyncio.run(serve(parser.parse_args(), cleanup))


if __name__ == "__main__":
    main()
