import threading
from concurrent.futures import ThreadPoolExecutor

from backprop_playground.core.caching import once


class Slow:
    def __init__(self):
        self.began, self.may_end, self.calls = threading.Event(), threading.Event(), 0

    @once
    def value(self):
        self.calls += 1
        self.began.set()
        return self.may_end.wait(20)


def test_work_is_done_once_and_holds_up_no_other_object():
    large, small = Slow(), Slow()
    small.may_end.set()
    with ThreadPoolExecutor() as threads:
        askers = [threads.submit(lambda: large.value) for _ in range(2)]
        large.began.wait(20)
        assert small.value
        large.may_end.set()
    assert [it.result() for it in askers] == [True, True]
    assert large.calls == 1
