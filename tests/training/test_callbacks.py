import hexzero
from hexzero.nn.checkpoint import checkpoint_step, run_checkpoints


def test_a_callback_gets_what_the_manual_lists_and_no_more(tiny, tmp_path):
    seen = {}

    class Steering(hexzero.Callback):
        def on_step(self, trainer, metrics):
            step = trainer.status.counters.step
            trainer.log({"mine/step": step})
            {2: trainer.save, 4: trainer.stop}.get(step, list)()

        def on_end(self, trainer):
            seen.update({name: getattr(trainer, name) for name in dir(trainer) if name[0] != "_"})

    run = hexzero.train([*tiny, f"run_dir={tmp_path}"], callbacks=[Steering()], progress=False)
    assert set(seen) == {"config", "status", "learner", "replay", "log", "save", "stop"}
    assert seen["status"] is run and seen["config"].learner.batch_size == 16
    assert seen["learner"].batch_size == 16 and seen["replay"].window.positions >= 32
    assert [checkpoint_step(path) for path in run_checkpoints(tmp_path)] == [0, 2, 4]
    assert run.curves["mine/step"][-1][0] == 4
