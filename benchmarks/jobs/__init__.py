"""One module for each job. Its `run(bench)` yields `Table`s."""
