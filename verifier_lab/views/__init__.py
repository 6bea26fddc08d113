"""From recorded runs to what is shown: each run's summary, the lesson, and the exports."""
