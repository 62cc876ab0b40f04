"""The self-play pool and the replay window, with a stand-in for the network."""

import numpy as np
import pytest
import reference as ref
from core.self_play import arrays_for, move_of, play, states_of
from hypothesis import given
from hypothesis import strategies as st

import hexzero
from hexzero import _core


@pytest.mark.parametrize("encoder", ["plain", "tactical"])
@pytest.mark.parametrize("key", ["hex-swap", "quadhex", "hexo"])
def test_games_do_not_depend_on_threads_or_batching(key, encoder):
    one, other = play(key, encoder), play(key, encoder, threads=3, max_nodes=70)
    assert one["numbers"].tolist() == list(range(12))
    for name in one:
        np.testing.assert_array_equal(one[name], other[name])
    assert len({tuple(one["moves"][span]) for _, span in states_of(key, one)}) > 9
    assert one["moves"].tolist() != play(key, encoder, seed=1)["moves"].tolist()


@pytest.mark.parametrize("tactics", [False, True])
@pytest.mark.parametrize("key", ["hex-swap", "hexo"])
def test_values_are_the_result_for_each_positions_mover(key, tactics):
    games = play(key, tactics=tactics, opening_moves=2)
    for (states, span), winner in zip(states_of(key, games), games["winners"], strict=True):
        assert states[-1].is_terminal and states[-1].winner == (None if winner < 0 else winner)
        expected = [1 if s.to_move == winner else -1 for s in states[:-1]]
        assert winner < 0 or games["values"][span].tolist() == expected


def test_only_games_that_may_resign_end_early():
    def finished(rate):
        games = play("hex", resign_value=0.0, play_out_rate=rate, td_lambda=0.8)
        assert np.abs(games["values"]).max() <= 1
        return [states[-1].is_terminal for states, _ in states_of("hex", games)]

    assert all(finished(1.0)) and not all(finished(0.0))


def draw(start, replay, count, seed):
    nodes = replay.draw(count, seed)
    arrays = arrays_for(start, "tactical", count, nodes)
    targets = np.zeros(nodes, bool), np.zeros(nodes, np.float32), np.zeros(count, np.float32)
    replay.write(*arrays, *targets)
    return *arrays, *targets


@pytest.mark.parametrize("key", ["hex-swap", "hexo"])
def test_samples_are_recorded_positions_under_every_symmetry(key):
    start, games = ref.variant(key), play(key, games=1, td_lambda=0.5, opening_moves=2)
    [(states, _)] = states_of(key, games)
    expected, ends = {}, np.cumsum(games["policy_sizes"])
    for ply in np.nonzero(games["policy_sizes"])[0]:
        entries = slice(ends[ply] - games["policy_sizes"][ply], ends[ply])
        for symmetry in range(start.encoder_format("tactical")[2]):
            graph = states[ply].encode("tactical", symmetry)
            policy = np.zeros(len(graph["x"]))
            node = dict(zip(graph["moves"], graph["move_nodes"], strict=True))
            for code, weight in zip(
                games["policy_moves"][entries], games["policy_weights"][entries], strict=True
            ):
                policy[node[move_of(start, int(code))]] = weight
            identity = graph["x"].tobytes(), graph["neighbors"].tobytes()
            expected[identity] = (
                sorted(graph["move_nodes"]),
                policy / policy.sum(),
                games["values"][ply],
            )
    replay = _core.Replay(start, "tactical", threads=2)
    replay.add(games)
    x, links, owners, node_ptr, legal, policy, value = draw(start, replay, 12 * len(expected), 0)
    seen = set()
    for i in range(len(value)):
        span = slice(node_ptr[i], node_ptr[i + 1])
        seen.add(
            identity := (x[span].tobytes(), np.maximum(links[span] - node_ptr[i], -1).tobytes())
        )
        assert np.nonzero(legal[span])[0].tolist() == expected[identity][0]
        np.testing.assert_allclose(policy[span], expected[identity][1], atol=1e-6)
        assert value[i] == expected[identity][2] and (owners[span] == i).all()
    assert seen == set(expected)


def test_the_window_drops_whole_old_games():
    games, replay = play("hex"), _core.Replay(ref.variant("hex"), "tactical")
    replay.add(games)
    counts = [np.count_nonzero(games["policy_sizes"][span]) for _, span in states_of("hex", games)]
    replay.trim(sum(counts[-2:]) + 1)
    assert (replay.games, replay.positions) == (3, sum(counts[-3:]))


@given(st.sampled_from(["hex", "hexo"]), st.data())
def test_corrupt_games_never_crash_the_core(key, data):
    games, start = play(key, games=2), ref.variant(key)
    name = data.draw(st.sampled_from(sorted(games)))
    if data.draw(st.booleans()):
        games[name] = games[name][:-1]
    else:
        index = data.draw(st.integers(0, len(games[name]) - 1))
        games[name][index] = data.draw(st.sampled_from([-(2**31), -1, 0, 1, 27, 2**31 - 1]))
    replay = _core.Replay(start, "tactical")
    try:
        replay.add(games)
        *_, policy, _ = draw(start, replay, 32, 0)
    except ValueError:
        return
    assert np.isfinite(policy).all()


def test_misuse_of_a_pool_is_an_error():
    start = hexzero.new_game("hex", size=3)
    pool = _core.SearchPool(start, "plain", _core.SearchOptions())
    one = np.zeros(1, np.float32)
    with pytest.raises(ValueError, match="no batch"):
        pool.submit(one, one)
    pool.start([start], [0])
    assert pool.collect(1) == (1, 9)
    with pytest.raises(ValueError, match="too small"):
        pool.write(*arrays_for(start, "plain", 1, 8))
    with pytest.raises(ValueError, match="wrong number of logits"):
        pool.submit(one, one)
    with pytest.raises(ValueError, match="not finished"):
        pool.results()
    with pytest.raises(ValueError, match="empty"):
        _core.Replay(start, "plain").draw(1, 0)
