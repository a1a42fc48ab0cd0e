// SPDX-License-Identifier: GPL-2.0
// Lays a view out and draws it. Only the rows that can be seen have elements.

// In pixels.
const ROW_HEIGHT = 19;
const MIN_BOX_WIDTH = 2;
const MIN_LABEL_WIDTH = 28;
// Rows that are drawn beyond each edge of the window.
const SPARE_ROWS = 8;
// Rows out of sight are laid out only until so many nodes have been visited, in about 0.1 s.
const LAYOUT_BUDGET = 500000;

/**
 * Where a box is. With `narrow`, it is that many of its children, too narrow to draw.
 * @typedef {{box: Box, left: number, width: number, narrow?: number}} Place
 */

/** @param {string} text */
function hashOf(text) {
	let hash = 0;

	for (let i = 0; i < text.length; i++)
		hash = (hash * 31 + text.charCodeAt(i)) % 1000003;
	return hash;
}

/**
 * Give an element the colour of a function.
 * @param {HTMLElement} node
 * @param {Func} func
 */
function paintFunction(node, func, isInlined = false) {
	node.classList.add(isInlined ? 'inlined' : func.kind);
	node.style.setProperty('--file', String(hashOf(func.dso) % 4));
	node.style.setProperty('--shade', String(hashOf(func.short) % 5));
}

/**
 * Or that of a change, which is the deeper the larger that is.
 * @param {HTMLElement} node
 * @param {Sums} sums
 */
function paintChange(node, sums) {
	const size = Math.abs(sums.change) / Math.max(sums.before, sums.after);

	node.classList.add(sums.isNoise ? 'same' : sums.change > 0 ? 'more' : 'less');
	if (!sums.isNoise)
		node.style.setProperty('--shade', (8 * (1 - size)).toFixed(1));
}

class Graph {
	/** @type {Place[][]} */
	rows = [];
	/** @type {Map<Box, Place>} */
	places = new Map();
	/** @type {WeakMap<EventTarget, Place>} */
	drawn = new WeakMap();
	/** @type {boolean[]} By function; null unless there is a search. */
	matches = null;
	/** @type {Box} */
	chosen = null;
	/** @type {Box} */
	zoomed = null;
	/** @type {Words} */
	words = null;

	/**
	 * @param {HTMLElement} canvas What holds the frames.
	 * @param {HTMLElement} scroller What scrolls that.
	 */
	constructor(canvas, scroller) {
		this.canvas = canvas;
		this.scroller = scroller;
	}

	/** @param {Box} zoomed The box that is to have the whole width. */
	layOut(zoomed) {
		const width = this.canvas.clientWidth;

		this.zoomed = zoomed;
		this.rows = [zoomed.view.root, ...zoomed.path].map(box => [{ box, left: 0, width }]);
		this.places = new Map(this.rows.map(([place]) => [place.box, place]));
		this.extend(zoomed.depth + this.scroller.clientHeight / ROW_HEIGHT);
	}

	/**
	 * @param {Place} place
	 * @param {Place[]} row Its children are added to this.
	 */
	placeChildren(place, row) {
		let left = place.left;
		/** @type {Place} */
		let rest = null;

		for (const box of place.box.children) {
			const width = place.width * box.width / place.box.width;

			if (width >= MIN_BOX_WIDTH) {
				rest = null;
				row.push({ box, left, width });
				this.places.set(box, row[row.length - 1]);
			} else {
				if (!rest)
					row.push(rest = { box: place.box, left, width: 0, narrow: 0 });
				rest.width += width;
				rest.narrow++;
			}
			left += width;
		}
	}

	/** @param {number} depth Lay out at least this many rows, if there are that many. */
	extend(depth) {
		let last = this.rows[this.rows.length - 1];

		for (let work = 0; last.length && (this.rows.length <= depth || work < LAYOUT_BUDGET);) {
			/** @type {Place[]} */
			const row = [];

			for (const place of last.filter(other => !other.narrow)) {
				work += place.box.nodes.length;
				this.placeChildren(place, row);
			}
			this.rows.push(last = row);
		}
		this.canvas.style.height = `${this.rows.length * ROW_HEIGHT}px`;
	}

	/**
	 * @param {HTMLElement} node
	 * @param {Place} place
	 */
	dress(node, { box, width }) {
		const inferred = box.inferred.reduce((sum, part) => sum + part, 0);

		if (isDiff && box.width)
			paintChange(node, box);
		else if (box.func)
			paintFunction(node, box.func, 2 * box.inlined > box.width);
		else
			node.classList.add('all');

		if (inferred) {
			node.classList.add('inferred');
			node.style.setProperty('--inferred', percent(inferred, box.width));
		}
		node.classList.toggle('match', Boolean(box.func && this.matches?.[box.func.id]));
		node.classList.toggle('above', box.depth < this.zoomed.depth);
		node.classList.toggle('chosen', box === this.chosen);

		if (width >= MIN_LABEL_WIDTH) {
			const name = box.func ? fitName(box.func.short, width) : 'all';
			const cost = isDiff || !box.parent ? this.words.brief(box) :
				     percent(box.width, box.view.weights.all.width);

			node.textContent = name;
			if ((name.length + cost.length + 4) * CHAR_WIDTH < width)
				node.append(element('span', 'share', `  ${cost}`));
		}
	}

	draw() {
		const { scrollTop, clientHeight } = this.scroller;
		const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
		const end = Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
		const nodes = document.createDocumentFragment();

		if (end >= this.rows.length)
			this.extend(end);

		this.rows.slice(first, end).forEach((row, i) => {
			for (const place of row.filter(other => other.width >= 1)) {
				const node = element('div', place.narrow ? 'frame narrow' : 'frame');

				node.style.cssText = `top: ${(first + i) * ROW_HEIGHT}px; ` +
						     `left: ${place.left}px; width: ${place.width}px`;
				if (!place.narrow)
					this.dress(node, place);
				this.drawn.set(node, place);
				nodes.append(node);
			}
		});
		this.canvas.classList.toggle('searching', Boolean(this.matches));
		this.canvas.replaceChildren(nodes);
	}

	/** @param {Event} event */
	placeAt(event) {
		return this.drawn.get(/** @type {Element} */ (event.target).closest('.frame'));
	}

	/** @param {Box} box Scroll as little as shows it, and some rows around it. */
	reveal(box) {
		const top = box.depth * ROW_HEIGHT, { scrollTop, clientHeight } = this.scroller;
		const margin = Math.min(4 * ROW_HEIGHT, clientHeight / 3);

		this.scroller.scrollTop = Math.min(top - margin / 2,
						   Math.max(scrollTop, top + margin - clientHeight));
	}

	/**
	 * The box that an arrow key leads to, if there is one.
	 * @param {Box} box
	 * @param {string} key
	 */
	neighbour(box, key) {
		const row = this.rows[box.depth].filter(place => !place.narrow);
		const index = row.findIndex(place => place.box === box);

		this.extend(box.depth + 1);
		return {
			ArrowUp: box.parent,
			ArrowDown: box.children.find(child => this.places.has(child)),
			ArrowLeft: row[index - 1]?.box,
			ArrowRight: row[index + 1]?.box,
		}[key];
	}

	/** @param {Box} box The end of the widest path from here. */
	deepest(box) {
		this.extend(Infinity);
		while (this.places.has(box.children[0]))
			box = box.children[0];
		return box;
	}

	/** The match that follows the chosen box, by row and then from the left. */
	nextMatch() {
		const found = [...this.places.keys()].filter(box => (
			box === this.chosen || (box.func && this.matches?.[box.func.id])));

		return found[(found.indexOf(this.chosen) + 1) % found.length];
	}
}
