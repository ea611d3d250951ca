"""What lesson 20 needs to turn answers into a script of the learner's own."""
