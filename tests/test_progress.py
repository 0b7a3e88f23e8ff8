import logging

from bt_hf import progress


def test_off_a_terminal_progress_is_plain_lines_with_rate_and_time_left(caplog, capsys):
    caplog.set_level(logging.INFO, "bt_hf")
    with progress.progress("Training", 10, "steps") as bar:
        bar.update(4)
        bar.refresh()
        assert not caplog.messages
        bar._due, bar.start_t = 0, bar.start_t - 8
        bar.refresh()
    (line,) = caplog.messages
    assert "Training:  40% 4/10 [" in line and "<" in line and "0.50 steps/s" in line
    assert capsys.readouterr().err == ""
