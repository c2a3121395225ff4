"""Each module here is a job of ./dev bench, with a function `run(folder)`."""
