import os
import stat

import pytest
from navmine.files import replacing


def write(path, content, then_fail=False):
    with replacing(path) as file:
        file.write(content)
        if then_fail:
            raise KeyboardInterrupt


def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path):
    target = tmp_path / "out"
    target.write_bytes(b"earlier")
    with pytest.raises(KeyboardInterrupt):
        write(target, b"half", then_fail=True)
    assert target.read_bytes() == b"earlier"
    assert list(tmp_path.iterdir()) == [target]


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    target, link = tmp_path / "out", tmp_path / "link"
    target.write_bytes(b"earlier")
    target.chmod(0o600)
    link.symlink_to(target)
    write(link, b"new")
    assert link.is_symlink()
    assert target.read_bytes() == b"new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_named_pipe_is_written_to_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write(pipe, b"through")
    assert os.read(reader, 100) == b"through"
    os.close(reader)


def test_a_redirected_descriptor_keeps_what_it_holds(tmp_path):
    with (tmp_path / "out").open("ab", buffering=0) as file:
        file.write(b"before ")
        write(f"/dev/fd/{file.fileno()}", b"during ")
        file.write(b"after")
    assert (tmp_path / "out").read_bytes() == b"before during after"


def test_an_error_names_the_target_not_the_draft(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent/out'$"):
        write(tmp_path / "absent" / "out", b"")
