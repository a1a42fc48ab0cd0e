// SPDX-License-Identifier: GPL-2.0
/* Each kind of frame, for the fuzzer of the code reader to start from. */
void abort(void) __attribute__((noreturn));
int use(void *pointer, int number);

static __attribute__((noinline)) int realigned(int number)
{
	char room[9000] __attribute__((aligned(64)));

	return use(room, number) + use(__builtin_alloca(number), 0);
}

int start(int number, int (*next)(int))
{
	switch (number) {
	case 0:
		return next(number);
	case 1:
		return realigned(use(next, 1)) + number;
	case 2:
		abort();
	case 3:
		return use(&number, 3) * number;
	case 4:
		return start(next(4), next) - 1;
	default:
		return 0;
	}
}
