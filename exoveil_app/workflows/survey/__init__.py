"""Many stars into the queue.

sources → targets → batches → a worker's search → outcomes → the database → results
"""
