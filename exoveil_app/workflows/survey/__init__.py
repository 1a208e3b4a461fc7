"""Many stars into the queue.

sources → targets → batches → a worker's loading and search → outcomes → the database → results
"""
