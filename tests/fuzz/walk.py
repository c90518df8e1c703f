"""Many conversations, cheaply: `python -m tests.fuzz.walk [requests] [seed]`.

Hypothesis spends far longer on drawing a value than a request takes. So it fills a pool for each
strategy, and a seeded random walk picks from the pools. The same seed gives the same walk.
"""

import logging
import random
import sys
import time
import traceback
from collections import Counter

from hypothesis import HealthCheck, Phase, given, seed, settings

import mycomodel as myco
from tests.fuzz.conversation import RULES, Conversation, endpoints
from tests.fuzz.endpoints import GROUPS
from tests.fuzz.senders import InMemory

STEPS = 16
POOL_SIZE = 300
REQUESTS_PER_SEED = 50_000


def examples(strategy, count, number):
    found = []

    @seed(number)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(value):
        found.append(value)

    collect()
    return found


def walk(requests, number, tally, pool_size=POOL_SIZE):
    """Adds at least so many requests to the tally. Yields the error of each failed conversation."""
    chance, pools, sender = random.Random(number), {}, InMemory()

    def draw(strategy):
        if strategy is endpoints:  # A small pool would favour some protocols by chance.
            return chance.choice(chance.choice(GROUPS))
        if strategy not in pools:
            pools[strategy] = examples(strategy, pool_size, number)
        return chance.choice(pools[strategy])

    goal = total(tally) + requests
    while total(tally) < goal:
        # Each conversation has only some of the rules, so that some stay untouched for long.
        some = chance.sample(RULES, chance.randint(2, len(RULES)))
        rules = chance.choices(some, k=chance.randint(1, STEPS))
        conversation = Conversation(sender, draw, tally)
        try:
            for rule in rules:
                conversation.follow(rule)
        except Exception as error:
            error.add_note(f"seed {number}, in {rule}, on {conversation.endpoint[:3]}")
            error.add_note(f"after {conversation.messages}")
            yield error


def total(tally):
    return sum(tally[protocol.value] for protocol in myco.Protocol)


def main(requests=300_000, number=None):
    logging.getLogger("mycomodel").setLevel("ERROR")
    number = random.randrange(10**9) if number is None else number
    tally, failures = Counter(), 0
    try:
        while (left := requests - total(tally)) > 0:
            print(f"seed {number}, after {total(tally):,} requests", flush=True)
            for error in walk(min(left, REQUESTS_PER_SEED), number, tally):
                traceback.print_exception(error)
                failures += 1
            number += 1
    finally:
        print(f"{total(tally):,} requests, {failures} failures, {time.process_time():.0f} s of CPU")
        print(dict(tally))
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
