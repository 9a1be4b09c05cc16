"""Interactive lessons, in which a person is the tutor.

`journal` stores a lesson's events and `history` replays them. `learning` fits a learner to the
answers and selects actions, `session` runs the question-and-answer loop, and `manager` owns the
lesson directory and the worker threads. `praxeme.classroom` presents all of this as a web page.
"""
