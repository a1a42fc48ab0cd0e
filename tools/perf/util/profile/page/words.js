// SPDX-License-Identifier: GPL-2.0
// What the page says. Names are users' text, so they only ever go into textContent.

/**
 * @param {string} tag
 * @param {string} className
 * @param {string} text
 */
function element(tag, className = '', text = '') {
	return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** @param {number} count */
const grouped = count => count.toLocaleString('en-US');

/** @param {string} path */
const baseName = path => path.slice(path.lastIndexOf('/') + 1);

/**
 * @param {number} part
 * @param {number} all
 */
const percent = (part, all) => `${(100 * part / (all || 1)).toFixed(2)}%`;

/** Puts the numbers of a choice of samples into words. */
class Words {
	/**
	 * @param {Weights} weights
	 * @param {'time'|'events'|'samples'} unit That of their widths.
	 */
	constructor(weights, unit) {
		this.weights = weights;
		this.unit = unit;
	}

	/** @param {number} value */
	cost(value) {
		const units = this.unit === 'time' ? [' ns', ' \u00b5s', ' ms', ' s'] :
						     ['', ' k', ' M', ' G'];
		let step = 0;

		if (this.unit === 'samples' || !value)
			return grouped(value);
		for (; Math.abs(value) >= 999.5 && step < units.length - 1; step++)
			value /= 1000;
		return (step && Math.abs(value) < 100 ? value.toPrecision(3) : value.toFixed(0)) +
		       units[step];
	}

	/** @param {Sums} sums */
	change(sums) {
		const sign = sums.change > 0 ? '+' : '';
		const share = !sums.before ? 'new' : !sums.after ? 'gone' :
			      `${sign}${(100 * sums.change / sums.before).toFixed(1)}%`;

		return `${sign}${this.cost(sums.change)} (${share})`;
	}

	/** @param {Sums} sums */
	brief(sums) {
		if (!sums.width)
			return isDiff ? '0' : '0 (0.00%)';
		if (isDiff)
			return (sums.isNoise ? '~ ' : '') + this.change(sums);
		return `${this.cost(sums.width)} (${percent(sums.width, this.weights.all.width)})`;
	}

	/** @param {Sums} sums */
	full(sums) {
		const samples = `${grouped(sums.samples)} sample${sums.samples === 1 ? '' : 's'}`;
		const share = percent(sums.width, this.weights.all.width);

		if (isDiff)
			return `${this.cost(sums.before)} before, ${this.cost(sums.after)} after: ` +
			       this.change(sums) + (sums.isNoise ? ', within sampling noise' : '');
		if (this.unit === 'samples')
			return `${samples}, ${share}`;
		return `${this.cost(sums.width)}, ${samples}, ${share}`;
	}

	/**
	 * The lines of a box's tooltip.
	 * @param {Box} box
	 */
	describe(box) {
		const { func, view } = box;
		const lines = [element('div', 'name', func ? func.short : 'all')];
		/** @param {string} text */
		const say = (text, className = '') => lines.push(element('div', className, text));

		if (func && func.name !== func.short)
			say(func.name);
		if (func?.dso)
			say(func.dso, 'faint');
		say(this.full(box), 'numbers');
		if (!func)
			return lines;

		if (!view.isInverted) {
			const self = new Sums();

			box.nodes.forEach(node => self.add(this.weights.self, node));
			if (self.width)
				say(`Self: ${this.brief(self)}`);
		}

		const everywhere = this.weights.byFunction[func.id].total;

		if (everywhere.width > box.width)
			say(`In all stacks: ${this.brief(everywhere)}`, 'faint');
		if (box.inlined)
			say(box.inlined === box.width ? 'Inlined' :
			    `Inlined in ${percent(box.inlined, box.width)}`, 'faint');

		box.inferred.forEach((width, origin) => {
			const { name, meaning } = data.origins[origin];

			say(`Inferred in ${percent(width, box.width)} (${name}): ${meaning}.`, 'note');
		});
		if (box.isMissing && func.name === '[truncated]')
			say('The outermost callers of these stacks are not known.', 'note');
		for (const line of func.note ? func.note.split('\n') : [])
			say(line, 'note');
		return lines;
	}
}

/** A generous guess, in pixels, that spares measuring each label. */
const CHAR_WIDTH = 6.6;

/**
 * The end of a name says most, so its namespaces go first.
 * @param {string} name
 * @param {number} pixels
 */
function fitName(name, pixels) {
	while (name.length * CHAR_WIDTH > pixels && name.includes('::') && !name.startsWith('py::'))
		name = name.slice(name.indexOf('::') + 2);
	// Or the file, in the name of a stripped function.
	return name.length * CHAR_WIDTH > pixels ? name.replace(/^.*(?=\+0x)/, '') : name;
}

/**
 * A test for names. It throws if a regular expression is malformed.
 * @param {string} query Text in any case, or "/regex/".
 * @returns {(text: string) => boolean}
 */
function matcher(query) {
	const [, source, flags] = query.match(/^\/(.+)\/(i?)$/) || [];
	const pattern = source && new RegExp(source, flags);
	const lower = query.toLowerCase();

	return text => pattern ? pattern.test(text) : text.toLowerCase().includes(lower);
}
