"""Workers that play games for the learner."""
