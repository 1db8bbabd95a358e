"""Answering a file of questions, here or on Ray, so that a stopped run can go on."""
