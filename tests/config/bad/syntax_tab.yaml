monitors:
	- name: a
