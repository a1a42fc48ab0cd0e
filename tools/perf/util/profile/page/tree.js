// SPDX-License-Identifier: GPL-2.0
// The profile, and the trees of boxes that views make of it. Nothing here draws.
'use strict';

/**
 * The tables of profile.h, each a flat list of rows. Node 0, the root, is left out.
 * @typedef {Object} Data
 * @property {string[]} strings
 * @property {number[]} functions Rows of name, dso, kind and note.
 * @property {string[]} shortNames By function; empty where the name is short already.
 * @property {number[]} frames Rows of function, origin, and whether it is inlined.
 * @property {number[]} nodes The frame of each. Its parent is the node before, unless a
 *	negative number comes first and says how far back that is.
 * @property {number[]} threads Rows of PID, TID and name.
 * @property {number[]} entries Rows of node, thread, event, samples, period, wall time, and
 *	the standard deviation of the cost.
 * @property {{name: string, recording: number, isTime: number, isWait: number}[]} events
 * @property {{path: string, samples: number, whole: number, duration: number, verdict: number,
 *	wallVerdict: number}[]} recordings Two for a comparison.
 * @property {{name: string, meaning: string}[]} origins
 * @property {string[]} kinds
 * @property {string} mismatches Warnings about a comparison, one to a line.
 * @property {number} wall Whether --wall was given.
 * @property {number} mainEvent
 * @property {number} noiseDeviations
 */
/** @type {Data} */
const data = JSON.parse(document.getElementById('data').textContent);
const isDiff = data.recordings.length > 1;

/**
 * @param {number[]} list
 * @param {number} width The length of a row.
 */
function rowsOf(list, width) {
	return Array.from({ length: list.length / width },
			  (_, row) => list.slice(row * width, (row + 1) * width));
}

const functions = rowsOf(data.functions, 4).map(([name, dso, kind, note], id) => ({
	id,
	name: data.strings[name],
	short: data.shortNames[id] || data.strings[name],
	dso: data.strings[dso],
	kind: data.kinds[kind],
	note: data.strings[note],
}));
/** @typedef {typeof functions[0]} Func */

const stackFrames = rowsOf(data.frames, 3).map(([id, origin, inlined]) => ({ id, origin, inlined }));
const threads = rowsOf(data.threads, 3).map(([pid, tid, comm]) => (
	{ pid, tid, name: data.strings[comm] }));
const entries = rowsOf(data.entries, 7).map(([node, thread, event, samples, cost, wall, spread]) => (
	{ node, thread, event, samples, cost, wall, variance: spread * spread }));
/** @typedef {typeof entries[0]} Entry */

const nrNodes = data.nodes.reduce((count, value) => count + Number(value >= 0), 1);
const parentOf = new Int32Array(nrNodes);
const frameOf = new Int32Array(nrNodes);
const functionOf = new Int32Array(nrNodes).fill(-1);
// In these two, 0 is none.
const firstChild = new Int32Array(nrNodes);
const nextSibling = new Int32Array(nrNodes);

for (let node = 1, at = 0; node < nrNodes; node++) {
	const parent = node + (data.nodes[at] < 0 ? data.nodes[at++] : -1);

	parentOf[node] = parent;
	frameOf[node] = data.nodes[at++];
	functionOf[node] = stackFrames[frameOf[node]].id;
	nextSibling[node] = firstChild[parent];
	firstChild[parent] = node;
}

/** By node: 1 if none of its callers is of its function. Recursion counts once that way. */
const isOutermost = (() => {
	const result = new Uint8Array(nrNodes);
	const onPath = new Int32Array(functions.length);

	for (let node = firstChild[0]; node;) {
		result[node] = Number(!onPath[functionOf[node]]++);
		if (firstChild[node]) {
			node = firstChild[node];
			continue;
		}
		for (; node && !nextSibling[node]; node = parentOf[node])
			onPath[functionOf[node]]--;
		if (node)
			onPath[functionOf[node]]--;
		node = nextSibling[node];
	}
	return result;
})();

/** What some samples add up to. Only a comparison has `before`, `after` and `variance`. */
class Sums {
	width = 0;
	samples = 0;
	after = 0;
	variance = 0;

	/**
	 * @param {Columns} columns
	 * @param {number} node
	 */
	add(columns, node) {
		this.width += columns.width[node];
		this.samples += columns.samples[node];
		if (isDiff) {
			this.after += columns.after[node];
			this.variance += columns.variance[node];
		}
	}

	get before() { return this.width - this.after; }
	get change() { return this.after - this.before; }
	get isNoise() {
		return Math.abs(this.change) <= data.noiseDeviations * Math.sqrt(this.variance);
	}
}

/** The same, for each node. */
class Columns {
	width = new Float64Array(nrNodes);
	samples = new Float64Array(nrNodes);
	after = new Float64Array(isDiff ? nrNodes : 0);
	variance = new Float64Array(isDiff ? nrNodes : 0);

	/** With each node's added to its callers'. */
	inclusive() {
		const result = new Columns();

		for (const name of /** @type {const} */ (['width', 'samples', 'after', 'variance'])) {
			const column = result[name];

			column.set(this[name]);
			for (let node = column.length - 1; node > 0; node--)
				column[parentOf[node]] += column[node];
		}
		return result;
	}
}

/** The samples that the user has chosen. */
class Weights {
	self = new Columns();
	all = new Sums();

	/** @param {(entry: Entry) => number} widthOf 0 for what is not chosen. */
	constructor(widthOf) {
		for (const entry of entries) {
			const width = widthOf(entry);

			if (!width)
				continue;
			this.self.width[entry.node] += width;
			this.self.samples[entry.node] += entry.samples;
			if (isDiff) {
				this.self.after[entry.node] += data.events[entry.event].recording * width;
				this.self.variance[entry.node] += entry.variance;
			}
		}
		this.total = this.self.inclusive();
		this.all.add(this.total, 0);

		this.byFunction = functions.map(func => ({ func, self: new Sums(), total: new Sums() }));
		for (let node = 1; node < nrNodes; node++) {
			if (this.self.width[node])
				this.byFunction[functionOf[node]].self.add(this.self, node);
			if (isOutermost[node])
				this.byFunction[functionOf[node]].total.add(this.total, node);
		}
	}

	/**
	 * The samples that have one of some functions in their stack.
	 * @param {boolean[]} isWanted By function.
	 */
	through(isWanted) {
		const isBelow = new Uint8Array(nrNodes);
		const sums = new Sums();

		for (let node = 1; node < nrNodes; node++) {
			isBelow[node] = isBelow[parentOf[node]];
			if (!isBelow[node] && isWanted[functionOf[node]]) {
				isBelow[node] = 1;
				sums.add(this.total, node);
			}
		}
		return sums;
	}
}

/** A function at one place of a view. Its children are worked out when first asked for. */
class Box extends Sums {
	/** @type {number[]} The nodes that it stands for. */
	nodes = [];
	/** @type {number[]} For each, the node whose samples have led there. */
	sources = [];
	/** @type {number[]} By origin, the part of its width that is inferred. */
	inferred = [];
	inlined = 0;
	/** @type {Box[]} */
	known = null;

	/**
	 * @param {View} view
	 * @param {Box} parent
	 * @param {Func} func Null for the root of everything.
	 */
	constructor(view, parent, func) {
		super();
		this.view = view;
		this.parent = parent;
		this.func = func;
		/** @type {number} */
		this.depth = parent ? parent.depth + 1 : 0;
	}

	/**
	 * @param {number} node
	 * @param {number} source
	 */
	include(node, source) {
		const { origin, inlined } = stackFrames[frameOf[node]];
		const width = this.view.columns.width[source];

		this.nodes.push(node);
		this.sources.push(source);
		this.add(this.view.columns, source);
		this.inlined += inlined * width;
		if (origin)
			this.inferred[origin] = (this.inferred[origin] || 0) + width;
	}

	get isMissing() { return this.func?.kind === 'missing'; }

	/** The widest first, but cut stacks last. */
	get children() {
		if (this.known)
			return this.known;

		/** @type {Map<number, Box>} */
		const found = new Map();

		this.view.forEachNext(this, (node, source) => {
			const id = functionOf[node];

			if (!this.view.columns.width[source])
				return;
			if (!found.has(id))
				found.set(id, new Box(this.view, this, functions[id]));
			found.get(id).include(node, source);
		});
		this.known = [...found.values()].sort((a, b) => (
			Number(a.isMissing) - Number(b.isMissing) || b.width - a.width ||
			a.func.id - b.func.id));
		return this.known;
	}

	/** The boxes from the root's child down to this one. */
	get path() {
		/** @type {Box[]} */
		const path = [];

		for (let box = /** @type {Box} */ (this); box.parent; box = box.parent)
			path.push(box);
		return path.reverse();
	}
}

class View {
	/**
	 * @param {Weights} weights
	 * @param {boolean} isInverted Callers are the children.
	 * @param {Func} focus The function at the root, or nothing.
	 */
	constructor(weights, isInverted, focus) {
		this.weights = weights;
		this.isInverted = isInverted;
		this.columns = isInverted && !focus ? weights.self : weights.total;
		this.root = new Box(this, null, focus);

		if (!focus) {
			this.root.nodes.push(0);
			this.root.add(weights.total, 0);
		}
		for (let node = 1; focus && node < nrNodes; node++) {
			if (functionOf[node] === focus.id && isOutermost[node])
				this.root.include(node, node);
		}
	}

	/**
	 * @param {Box} box
	 * @param {(node: number, source: number) => void} visit Gets what its children are made of.
	 */
	forEachNext(box, visit) {
		if (!this.isInverted) {
			for (const node of box.nodes) {
				for (let child = firstChild[node]; child; child = nextSibling[child])
					visit(child, child);
			}
		} else if (!box.func) {
			for (let node = 1; node < nrNodes; node++)
				visit(node, node);
		} else {
			box.nodes.forEach((node, i) => {
				if (parentOf[node])
					visit(parentOf[node], box.sources[i]);
			});
		}
	}

	/**
	 * The box at the end of a path, or the last that there is of it.
	 * @param {number[]} ids Those of the functions.
	 */
	find(ids) {
		let box = this.root;

		for (const id of ids) {
			const child = box.children.find(other => other.func.id === id);

			if (!child)
				break;
			box = child;
		}
		return box;
	}
}
