from collections import Counter
from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from crossgaze.engine.scheduling.policy import Policy, Queue, QueuedRequest, Ticket

QUEUE = Queue("model", max_sentences=4, max_tokens=100)


def submit(policy, lengths, queue=QUEUE):
    request = QueuedRequest(queue)
    policy.add(request, [Ticket(request, *each) for each in enumerate(lengths)])
    return request


def take_turn(policy, worker=0, finishing=0):
    """A turn of one second, in which the first sentences of the batch finish."""
    if turn := policy.begin_turn(worker):
        policy.end_turn(worker, turn, set(turn.running[:finishing]), 1.0)
    return turn


def lengths(sentences):
    return [each.length for each in sentences]


def test_a_batch_takes_the_longest_first_and_refills_as_they_finish():
    policy = Policy(1)
    submit(policy, [1, 6, 3, 5, 2, 4])
    assert lengths(take_turn(policy, finishing=1).running) == [6, 5, 4, 3]
    turn = take_turn(policy)
    assert (lengths(turn.admitted), lengths(turn.running)) == ([2], [5, 4, 3, 2])
    assert policy.waiting == 1


def test_requests_take_turns_to_fill_a_batch():
    policy = Policy(1)
    large, small = submit(policy, [5] * 50), submit(policy, [5] * 2)
    assert [each.request for each in take_turn(policy).running] == [large, small] * 2


def test_a_sentence_over_the_budget_runs_alone_and_is_not_overtaken():
    policy = Policy(1)
    submit(policy, [5] * 50)
    take_turn(policy)
    submit(policy, [500])
    batches = [lengths(take_turn(policy, finishing=1).running) for _ in range(8)]
    assert [500] in batches


def test_workers_split_the_work():
    policy = Policy(2)
    submit(policy, [5] * 4)
    assert [len(take_turn(policy, worker).running) for worker in (0, 1)] == [2, 2]


def test_a_new_queue_goes_first_and_then_time_is_shared_by_weight():
    policy, urgent = Policy(1), Queue("urgent", 4, 100, weight=3)
    submit(policy, [5])
    for _ in range(100):
        take_turn(policy)
    submit(policy, [5], urgent)
    served = [take_turn(policy).queue for _ in range(40)]
    assert served[0] == urgent
    assert 29 <= Counter(served)[urgent] <= 31


def test_an_abandoned_request_leaves_both_queue_and_batch():
    policy = Policy(1)
    request = submit(policy, [5] * 10)
    running = take_turn(policy).running
    policy.abandon(request)
    policy.add(request, [Ticket(request, 10, 5)])
    turn = take_turn(policy)
    assert (turn.dropped, turn.running, policy.waiting) == (running, [], 0)
    assert policy.begin_turn(0) is None


def test_after_a_failure_requests_run_apart_so_that_only_one_is_blamed():
    policy = Policy(1)
    requests = {submit(policy, [5]), submit(policy, [5])}
    assert policy.recover(take_turn(policy, finishing=4), out_of_memory=False) == []
    [passed], failed = take_turn(policy, finishing=4).running, take_turn(policy, finishing=4)
    assert policy.recover(failed, out_of_memory=False) == list(requests - {passed.request})


def test_batches_halve_while_memory_runs_out():
    policy = Policy(1)
    request = submit(policy, [5] * 8)
    for size, blamed in [(4, []), (2, []), (1, [request])]:
        turn = take_turn(policy, finishing=4)
        assert (len(turn.running), policy.recover(turn, out_of_memory=True)) == (size, blamed)


def test_memory_that_was_freed_spares_a_request_once():
    policy = Policy(1)
    request = submit(policy, [5] * 8)
    for size, blamed in [(4, []), (4, []), (2, []), (1, [request])]:
        turn = take_turn(policy, finishing=4)
        assert len(turn.running) == size
        assert policy.recover(turn, out_of_memory=True, relieved=True) == blamed


def test_a_queue_runs_on_its_own_workers_alone():
    policy = Policy(3)
    submit(policy, [5] * 8, replace(QUEUE, workers=range(1, 3)))
    assert take_turn(policy, worker=0) is None
    assert [len(take_turn(policy, worker).running) for worker in (1, 2)] == [4, 4]


def test_a_batch_counts_its_padding_and_may_wait_to_refill_in_numbers():
    policy = Policy(1)
    queue = Queue("model", 100, 256, padded=lambda longest: 32, refills_below=0.75)
    submit(policy, [5] * 20, queue)
    assert [len(take_turn(policy, finishing=1).admitted) for _ in range(4)] == [8, 0, 0, 3]


def test_a_halved_batch_slowly_grows_back():
    policy = Policy(1)
    submit(policy, [5] * 200)
    policy.recover(take_turn(policy, finishing=4), out_of_memory=True)
    sizes = []
    while turn := take_turn(policy, finishing=4):
        sizes.append(len(turn.running))
    assert sizes[:10] == [2] * 10
    assert sorted(sizes[:-1]) == sizes[:-1] and max(sizes) == 4


@settings(deadline=None, database=None)
@given(st.lists(st.lists(st.integers(1, 150), max_size=12), max_size=6), st.integers(1, 3))
def test_every_sentence_runs_once_and_within_the_budget(requests, workers):
    policy, turns = Policy(workers), []
    for each in requests:
        submit(policy, each)
        turns += [take_turn(policy, worker, finishing=1) for worker in range(workers)]
    for _ in range(sum(map(len, requests))):
        turns += [take_turn(policy, worker, finishing=1) for worker in range(workers)]
    assert not any(policy.begin_turn(worker) for worker in range(workers))
    admitted = [each for turn in filter(None, turns) for each in turn.admitted]
    assert len(set(admitted)) == len(admitted) == sum(map(len, requests))
    for batch in (lengths(turn.running) for turn in filter(None, turns)):
        assert len(batch) <= QUEUE.max_sentences
        assert len(batch) == 1 or len(batch) * max(batch) <= QUEUE.max_tokens


def test_heavy_work_leaves_half_the_workers_free():
    policy, heavy = Policy(4), Queue("score", 1, 100, heavy_length=256)
    requests = [QueuedRequest(heavy) for _ in range(6)]
    for request in requests:
        policy.add(request, [Ticket(request, 0, 480)])
    first, second, *idle = (policy.begin_turn(worker) for worker in range(4))
    assert first.running and second.running and idle == [None, None]
    short = QueuedRequest(Queue("search", 1, 100))
    policy.add(short, [Ticket(short, 0, 2)])
    assert policy.begin_turn(3).running[0].request is short
    policy.end_turn(0, first, set(first.running), 1)
    assert policy.begin_turn(0).running[0].request is requests[2]


def test_only_a_request_s_heavy_sentences_are_held_back():
    policy, request = Policy(2), QueuedRequest(Queue("score", 1, 100, heavy_length=256))
    policy.add(request, [Ticket(request, 0, 20), Ticket(request, 1, 480)])
    assert [policy.begin_turn(worker).running[0].length for worker in range(2)] == [480, 20]


def test_tenants_take_turns_to_fill_a_batch_however_many_requests_each_has():
    policy = Policy(1)
    for tenant in "aaaaaab":
        request = QueuedRequest(QUEUE, tenant=tenant)
        policy.add(request, [Ticket(request, at, 5) for at in range(9)])
    running = take_turn(policy).running
    assert [each.request.tenant for each in running] == ["a", "b", "a", "b"]
    assert len({each.request for each in running}) == 3


def test_the_spare_worker_starts_an_urgent_batch_only_while_all_others_are_in_mid_step():
    policy, spare = Policy(2), 2
    submit(policy, [5] * 50)
    first = policy.begin_turn(0)
    urgent = submit(policy, [7], replace(QUEUE, is_urgent=True))
    assert policy.begin_turn(spare) is None
    policy.abandon(urgent)
    second = policy.begin_turn(1)
    assert policy.begin_turn(spare) is None
    submit(policy, [9], replace(QUEUE, is_urgent=True, allows_spare=False))
    submit(policy, [7], urgent.queue)
    turn = policy.begin_turn(spare, only_urgent=True)
    assert (lengths(turn.running), turn.alone) == ([7], False)
    for worker, each in enumerate([first, second, turn]):
        policy.end_turn(worker, each, set(), 1.0)
    on_a_card = policy.begin_turn(0, only_urgent=True)
    policy.end_turn(0, on_a_card, set(on_a_card.running), 1.0)
    assert lengths(on_a_card.running) == [9]
    assert policy.begin_turn(0, only_urgent=True) is None
    assert policy.begin_turn(spare, only_urgent=True).alone
    assert policy.begin_turn(0).running == first.running
