import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tokendraw as td
from support import zipf_rows

ROW = zipf_rows(1, 20_000, exponent=1)[0]


def test_threads_on_one_sampler_take_turns():
    def make():
        return [td.Sampler([td.FrequencyPenalty(0.1), td.TopP(0.9)], seed) for seed in range(2)]

    shared, alone = make(), make()

    def work(step):
        shared[0].copy().save()
        td.sample_batch(shared[:: 1 if step % 2 else -1], [ROW, ROW])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(400)))
    for one, other in zip(shared, alone, strict=True):
        assert one.output() == [other.sample(ROW) for _ in range(400)]


def test_threads_on_one_matcher_reply_and_responder(vocabulary):
    matcher = td.Matcher(td.Grammar.regex("a{400}"), vocabulary)
    responder = td.Responder(vocabulary, encode=lambda text: [1])
    reply = responder.start(td.Config(regex="a{400}"))

    def work(step):
        matcher.allowed_tokens()
        responder.start(td.Config(regex=f"a{step % 5}", bad_words=["x"]))
        reply.message()
        return matcher.accept(97) and reply.step(np.zeros(len(vocabulary))).content

    with ThreadPoolExecutor(4) as pool:
        assert "".join(pool.map(work, range(400))) == reply.message().content == "a" * 400
    assert matcher.is_complete()


def test_a_step_releases_the_gil():
    """With no switch by the clock, the other thread runs only if a step lets it."""
    sampler, gate, ran = td.Sampler(), threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(gate.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        gate.set()
        for _ in range(1_000_000):
            if ran:
                break
            sampler.draw(ROW)
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_python_can_exit_while_daemon_threads_sample():
    program = """
import threading, numpy, tokendraw as td
started = threading.Barrier(4)
def work():
    sampler, row = td.Sampler(), numpy.zeros(1000, numpy.float32)
    started.wait()
    while True:
        sampler.draw(row)
for _ in range(3):
    threading.Thread(target=work, daemon=True).start()
started.wait()
td.Sampler().sample(numpy.zeros(1_000_000))
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
