import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from verifier_lab.course.classroom.turns import Turns

NEVER_S = 60


def until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def test_a_click_that_asks_again_keeps_its_place():
    turns, served = Turns(NEVER_S), []

    def click(number):
        with turns.take():
            served.append(number)
            if number == 0:
                until(lambda: turns.waiting == 4)  # three others, and the first one's second request

    clicks = [threading.Thread(target=click, args=(number,), daemon=True) for number in range(4)]
    with turns.take():
        for ahead, thread in enumerate(clicks):
            thread.start()
            until(lambda ahead=ahead: turns.waiting == ahead + 1)
        assert served == []
    with turns.take():
        served.append("again")
    for thread in clicks:
        thread.join()
    assert served == [0, "again", 1, 2, 3]


def test_no_two_are_served_at_once_even_after_a_turn_within_a_turn():
    turns, inside = Turns(NEVER_S), []

    def click(number):
        with turns.take():
            inside.append(number)
            with turns.take():
                pass
            time.sleep(0.001)
            company = list(inside)
            inside.remove(number)
        return company

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(click, range(40))) == [[number] for number in range(40)]


def test_a_page_that_fails_gives_up_its_turn():
    turns, served = Turns(NEVER_S), threading.Event()
    with pytest.raises(KeyError), turns.take():
        raise KeyError
    threading.Thread(target=turns.take()(served.set), daemon=True).start()
    assert served.wait(10)


def test_a_stuck_page_holds_nobody_up_for_long():
    turns, served = Turns(0.01), threading.Event()
    with turns.take():
        threading.Thread(target=turns.take()(served.set), daemon=True).start()
        assert served.wait(10)
        until(lambda: turns.waiting == 0)
