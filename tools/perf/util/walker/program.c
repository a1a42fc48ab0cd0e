// SPDX-License-Identifier: GPL-2.0
#include "walker/program.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <perf/cpumap.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>

#include "btf.h"
#include "debug.h"
#include "mutex.h"
#include "walker/store.h"
#include "bpf_skel/stack_walker.skel.h"

/* In bytes: what each CPU's ring takes, unless all together would take more than RINGS_MAX. */
#define RING_SIZE	SZ_4M
#define RING_SIZE_MIN	SZ_1M
#define RINGS_MAX	SZ_256M

/* So many records are read between two looks at a ring's position. */
#define READ_BATCH	64

#define RULES_SIZE	(sizeof(struct walk_bucket) << WALK_BUCKET_BITS)

struct cpu_ring {
	struct loaded_program *loaded;
	int fd;
	struct kernel_walk *partial;
};

/**
 * struct loaded_program - All that is behind a struct walk_program.
 * @program: That.
 * @skel: The program and its maps.
 * @reader: Of all @rings, once there is a @listener.
 * @listener: The thread.
 * @stop_fd: An eventfd that ends it; -1 if it does not run.
 * @lock: For @reader, @store and @err.
 * @next_in_line: Held while waiting for @lock, so that its holder cannot take it again first.
 * @store: What has been read.
 * @err: The first failure to read.
 * @nr_rings: The length of @rings.
 * @rings: One for each CPU that is online.
 */
struct loaded_program {
	struct walk_program program;
	struct stack_walker_bpf *skel;
	struct ring_buffer *reader;
	pthread_t listener;
	int stop_fd;
	struct mutex lock, next_in_line;
	struct walk_store store;
	int err;
	u32 nr_rings;
	struct cpu_ring rings[];
};

static struct loaded_program *to_loaded(struct walk_program *program)
{
	return container_of(program, struct loaded_program, program);
}

static int __printf(2, 0) print_debug(enum libbpf_print_level level, const char *fmt, va_list args)
{
	return veprintf(level == LIBBPF_WARN ? 1 : 3, verbose, fmt, args);
}

/* Linux 6.3 came to fill a sample in before it runs the program, and added this field for it. */
static bool kernel_prepares_samples(struct btf *btf)
{
	int id = btf__find_by_name_kind(btf, "perf_sample_data", BTF_KIND_STRUCT);

	return id > 0 && __btf_type__find_member_by_name(btf, id, "dyn_size");
}

static int loaded_program__add_rings(struct loaded_program *loaded, struct perf_cpu_map *cpus,
				     u32 size)
{
	u32 nr = perf_cpu_map__nr(cpus);
	int *keys = calloc(2 * nr, sizeof(int)), *fds = keys + nr, err = 0;

	if (!keys)
		return -ENOMEM;

	for (u32 i = 0; i < nr && !err; i++) {
		keys[i] = perf_cpu_map__cpu(cpus, i).cpu;
		fds[i] = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "walk_ring", 0, 0, size, NULL);
		if (fds[i] < 0)
			err = fds[i];
		else
			loaded->rings[loaded->nr_rings++] = (struct cpu_ring){
				.loaded = loaded, .fd = fds[i],
			};
	}

	/* One by one, each would wait for an RCU grace period. */
	if (!err)
		err = bpf_map_update_batch(bpf_map__fd(loaded->skel->maps.rings), keys, fds, &nr,
					   /*opts=*/NULL);
	free(keys);
	return err;
}

static int loaded_program__init(struct loaded_program *loaded, struct perf_cpu_map *cpus)
{
	u32 size = rounddown_pow_of_two(RINGS_MAX / perf_cpu_map__nr(cpus));
	struct walk_program *program = &loaded->program;
	struct btf *btf = btf__load_vmlinux_btf();
	struct stack_walker_bpf *skel;
	bool has_cast;
	void *rules;
	int err;

	if (!btf)
		return -ENOENT;
	program->exact_times = kernel_prepares_samples(btf);
	loaded->store.exact_times = program->exact_times;
	has_cast = btf__find_by_name_kind(btf, "bpf_rdonly_cast", BTF_KIND_FUNC) > 0;
	btf__free(btf);

	skel = stack_walker_bpf__open();
	if (!skel)
		return -errno;

	loaded->skel = skel;
	size = min_t(u32, size, RING_SIZE);
	skel->rodata->ring_size = max_t(u32, size, RING_SIZE_MIN);
	skel->rodata->has_cast = has_cast;
	skel->rodata->has_sample_time = program->exact_times;
	err = bpf_map__set_max_entries(skel->maps.rings, perf_cpu_map__max(cpus).cpu + 1) ?:
	      stack_walker_bpf__load(skel) ?:
	      loaded_program__add_rings(loaded, cpus, skel->rodata->ring_size);
	if (err)
		return err;

	rules = mmap(NULL, RULES_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
		     bpf_map__fd(skel->maps.rules), 0);
	if (rules == MAP_FAILED)
		return -errno;

	program->rules = rules;
	program->fd = bpf_program__fd(skel->progs.walk_stack);
	program->nr_dropped = &skel->bss->nr_dropped;
	return 0;
}

struct walk_program *walk_program__load(void)
{
	struct perf_cpu_map *cpus = perf_cpu_map__new_online_cpus();
	struct loaded_program *loaded;
	libbpf_print_fn_t print;
	int err;

	loaded = cpus ? zalloc(sizeof(*loaded) + perf_cpu_map__nr(cpus) * sizeof(*loaded->rings)) :
			NULL;
	if (!loaded) {
		perf_cpu_map__put(cpus);
		errno = ENOMEM;
		return NULL;
	}

	loaded->stop_fd = -1;
	mutex_init(&loaded->lock);
	mutex_init(&loaded->next_in_line);
	/* To fail is no error where dumps will do, and the command is to inherit no new limit. */
	print = libbpf_set_print(print_debug);
	libbpf_set_memlock_rlim(0);
	err = loaded_program__init(loaded, cpus);
	libbpf_set_print(print);
	perf_cpu_map__put(cpus);
	if (!err)
		return &loaded->program;

	walk_program__delete(&loaded->program);
	errno = -err;
	return NULL;
}

void walk_program__delete(struct walk_program *program)
{
	struct loaded_program *loaded = program ? to_loaded(program) : NULL;

	if (!loaded)
		return;

	if (loaded->stop_fd >= 0) {
		eventfd_write(loaded->stop_fd, 1);
		pthread_join(loaded->listener, NULL);
		close(loaded->stop_fd);
	}
	ring_buffer__free(loaded->reader);
	for (u32 i = 0; i < loaded->nr_rings; i++) {
		close(loaded->rings[i].fd);
		kernel_walk__delete(loaded->rings[i].partial);
	}
	if (program->rules)
		munmap(program->rules, RULES_SIZE);
	stack_walker_bpf__destroy(loaded->skel);
	walk_store__exit(&loaded->store);
	mutex_destroy(&loaded->next_in_line);
	mutex_destroy(&loaded->lock);
	free(loaded);
}

static void loaded_program__note_backlog(struct loaded_program *loaded)
{
	bool congested = loaded->store.size > WALK_STORE_CONGESTED;

	/* Every CPU reads this for every sample, so leave its cache line alone. */
	if (loaded->skel->bss->congested != congested)
		loaded->skel->bss->congested = congested;
}

static int cpu_ring__receive(void *arg, void *data, size_t size)
{
	struct cpu_ring *ring = arg;
	int err = walk_store__add(&ring->loaded->store, &ring->partial, data, size);

	loaded_program__note_backlog(ring->loaded);
	return err;
}

/*
 * While the kernel copies pages, the listener may never find the rings empty. If it kept
 * the lock for that long, no sample would be unwound, and no rule would end the copying.
 */
static void loaded_program__lock(struct loaded_program *loaded)
	EXCLUSIVE_LOCK_FUNCTION(loaded->lock)
{
	mutex_lock(&loaded->next_in_line);
	mutex_lock(&loaded->lock);
	mutex_unlock(&loaded->next_in_line);
}

/* Read what the rings hold now, and little of what comes meanwhile. */
static void loaded_program__read(struct loaded_program *loaded)
{
	for (u32 i = 0; i < loaded->nr_rings; i++) {
		struct ring *ring = ring_buffer__ring(loaded->reader, i);
		unsigned long end = ring__producer_pos(ring);
		int nr = 1;

		while (nr > 0 && ring__consumer_pos(ring) < end)
			nr = ring__consume_n(ring, READ_BATCH);
		if (nr < 0)
			loaded->err = nr;
	}
}

static void *listen_to_rings(void *arg)
{
	struct loaded_program *loaded = arg;
	struct pollfd fds[] = {
		{ .fd = ring_buffer__epoll_fd(loaded->reader), .events = POLLIN },
		{ .fd = loaded->stop_fd, .events = POLLIN },
	};

	/* It has little to do, but cannot wait behind the threads that fill the rings. */
	setpriority(PRIO_PROCESS, gettid(), PRIO_MIN);
	while (poll(fds, ARRAY_SIZE(fds), -1) >= 0 && !fds[1].revents) {
		loaded_program__lock(loaded);
		loaded_program__read(loaded);
		mutex_unlock(&loaded->lock);
	}
	return NULL;
}

int walk_program__listen(struct walk_program *program)
{
	struct loaded_program *loaded = to_loaded(program);
	struct cpu_ring *rings = loaded->rings;
	sigset_t all, old;
	int err = 0;

	loaded->reader = ring_buffer__new(rings[0].fd, cpu_ring__receive, &rings[0], NULL);
	if (!loaded->reader)
		return -errno;

	for (u32 i = 1; i < loaded->nr_rings && !err; i++)
		err = ring_buffer__add(loaded->reader, rings[i].fd, cpu_ring__receive, &rings[i]);
	if (err)
		return err;

	loaded->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (loaded->stop_fd < 0)
		return -errno;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = -pthread_create(&loaded->listener, NULL, listen_to_rings, loaded);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err) {
		close(loaded->stop_fd);
		loaded->stop_fd = -1;
	}
	return err;
}

int walk_program__take(struct walk_program *program, const struct walk_id *id,
		       struct kernel_walk **walk)
{
	struct loaded_program *loaded = to_loaded(program);
	int err;

	loaded_program__lock(loaded);
	/*
	 * A walk is in its ring before its sample is written. Without exact times, the
	 * store may also hold one that a lost sample has left, which would be taken for it.
	 */
	*walk = program->exact_times ? walk_store__take(&loaded->store, id) : NULL;
	if (!*walk) {
		loaded_program__read(loaded);
		*walk = walk_store__take(&loaded->store, id);
	}
	loaded_program__note_backlog(loaded);
	err = loaded->err;
	mutex_unlock(&loaded->lock);
	return err;
}
