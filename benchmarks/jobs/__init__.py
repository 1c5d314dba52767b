"""One module for each job. Its `run(bench)` yields `Table`s, and every module here is run."""
