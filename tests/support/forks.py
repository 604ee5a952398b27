"""The command as a real process, forked from one that has imported it: that saves seconds."""

import multiprocessing
import os
import sys

from app.cli.main import main

_CONTEXT = multiprocessing.get_context("forkserver")
# A child imports the parent's main module, which is pytest's.
_CONTEXT.set_forkserver_preload(["app.cli.main", "app.cli.service.server", "pytest"])


class Fork:
    """As much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, env, log, errors=None, cwd=None):
        outputs = str(log), str(errors or log)
        self._process = _CONTEXT.Process(target=_run, args=(arguments, env, outputs, cwd))
        self._process.start()

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self._process.pid, number)

    def wait(self, seconds):
        self._process.join(seconds)
        assert self.poll() is not None, "the process did not end"
        return self.poll()


def _run(arguments, env, outputs, cwd):
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT), descriptor)
    os.chdir(cwd or ".")
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["phrasegate", *arguments]
    main()
