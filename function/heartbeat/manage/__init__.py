"""What a person can see and change between ticks. The command line prints these."""
