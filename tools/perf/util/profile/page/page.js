// SPDX-License-Identifier: GPL-2.0
// The controls. Each only changes the address, from which show() then makes the page.

const TABLE_ROWS = 300;
// Below this share of whole stacks, the verdict is shown as poor.
const POOR_PERCENT = 95;

/** @param {string} id */
const byId = id => /** @type {HTMLInputElement & HTMLDialogElement} */ (document.getElementById(id));

const graph = new Graph(byId('graph'), byId('scroller'));
const hasWall = !isDiff && entries.some(entry => entry.wall);
const nrCpuEvents = data.events.filter(({ isWait }) => !isWait).length;
const darkMedia = matchMedia('(prefers-color-scheme: dark)');

/** What the address holds, and the value of each where it does not. */
const DEFAULTS = {
	view: 'down',
	thread: '',
	event: isDiff ? 'all' : String(data.mainEvent),
	measure: data.wall ? 'wall' : 'cost',
	focus: '',
	zoom: '',
	search: '',
	sort: 'self',
	theme: '',
};
/** @typedef {typeof DEFAULTS} State */

/** @type {State} What is shown. */
let state = null;
/** @type {Weights} */
let weights = null;
/** @type {View} */
let view = null;

/**
 * Change the address.
 * @param {Partial<State>} changes
 * @param {boolean} isStep Back is to undo it.
 */
function go(changes, isStep = true) {
	const params = new URLSearchParams();

	for (const [key, value] of Object.entries({ ...state, ...changes })) {
		if (value !== DEFAULTS[/** @type {keyof State} */ (key)])
			params.set(key, value);
	}
	if (`#${params}` !== (location.hash || '#')) {
		if (isStep)
			location.hash = String(params);
		else
			location.replace(`#${params}`);
	}
	show();
}

/** @param {Box} box */
function zoomTo(box) {
	graph.chosen = box;
	go({ zoom: box.path.map(step => step.func.id.toString(36)).join('.') });
}

/**
 * @param {Func} func
 * @param {string} direction "up" for its callers, or "down".
 */
function focusOn(func, direction) {
	if (func)
		go({ view: direction, focus: String(func.id), zoom: '' });
	byId('graph').focus({ preventScroll: true });
}

/** The choices of the thread menu that each thread is part of. */
const threadKeys = threads.map(({ pid, tid, name }) => ['', `n${name}`, `p${pid}`, `t${tid}`]);

/** @param {Entry} entry Its width by the chosen event and measure. */
function widthOf(entry) {
	if (state.measure === 'wall')
		return entry.wall;
	if (state.event === 'all' ? !isDiff && data.events[entry.event].isWait :
				    entry.event !== Number(state.event))
		return 0;
	return state.measure === 'samples' ? entry.samples : entry.cost;
}

function chosenUnit() {
	if (state.measure !== 'cost')
		return state.measure === 'wall' ? 'time' : 'samples';

	const events = state.event === 'all' ? data.events : [data.events[Number(state.event)]];

	return events.every(event => event?.isTime) ? 'time' : 'events';
}

/**
 * @param {string} id
 * @param {(HTMLOptionElement|HTMLOptGroupElement)[]} options
 * @param {string} value
 */
function fillMenu(id, options, value) {
	byId(id).replaceChildren(...options);
	byId(id).value = value;
	byId(id).parentElement.hidden = options.length < 2;
}

function fillThreadMenu() {
	/** @type {Map<string, {width: number, tids: Set<number>, name: string}>} */
	const choices = new Map();
	const widths = threads.map(() => 0);
	/** @type {(HTMLOptionElement|HTMLOptGroupElement)[]} */
	const options = [new Option('All', '')];

	for (const entry of entries)
		widths[entry.thread] += widthOf(entry);

	// A thread or process goes by the name under which it did most.
	for (const index of [...threads.keys()].sort((a, b) => widths[b] - widths[a])) {
		for (const key of threadKeys[index]) {
			if (!choices.has(key))
				choices.set(key, { width: 0, tids: new Set(), name: threads[index].name });
			choices.get(key).width += widths[index];
			choices.get(key).tids.add(threads[index].tid);
		}
	}

	const all = choices.get('');

	for (const [prefix, label] of [['n', 'By name'], ['p', 'Processes'], ['t', 'Threads']]) {
		const group = Object.assign(document.createElement('optgroup'), { label });

		for (const [key, { width, tids, name }] of
		     [...choices].sort(([, a], [, b]) => b.width - a.width)) {
			const isGroup = tids.size > 1 && width < all.width;
			const id = prefix === 'n' ? `\u00d7${tids.size}` : key.slice(1);

			if (key[0] === prefix && (prefix === 't' || isGroup || key === state.thread))
				group.append(new Option(`${name} ${id}, ${percent(width, all.width)}`, key));
		}
		if (group.children.length && all.tids.size > 1)
			options.push(group);
	}
	fillMenu('thread', options, state.thread);
}

function fillMenus() {
	const event = data.events[Number(state.event)];
	const events = data.events.map(({ name }, index) => new Option(name, String(index)));
	const measures = [
		new Option(event?.isWait ? 'Time off the CPU' : event?.isTime ? 'CPU time' :
			   'Event count', 'cost'),
		new Option('Samples', 'samples'),
	];

	if (nrCpuEvents > 1)
		events.push(new Option('All but waits', 'all'));
	if (hasWall)
		measures.push(new Option('Wall time', 'wall'));

	fillMenu('event', isDiff ? [] : events, state.event);
	fillMenu('measure', isDiff ? [] : measures, state.measure);
	byId('event').disabled = state.measure === 'wall';
	fillThreadMenu();
}

function showHead() {
	const [{ verdict, wallVerdict, duration }] = data.recordings;
	const isWall = state.measure === 'wall' || data.events[Number(state.event)]?.isWait;
	const text = data.strings[isWall && wallVerdict || verdict];
	const isOfSeveral = !isWall && nrCpuEvents > 1;
	const paragraphs = text.split('\n\n');
	const warnings = isDiff ? data.mismatches.split('\n').filter(Boolean) :
				  paragraphs.filter(paragraph => paragraph.startsWith('Warning'));

	byId('summary').textContent = graph.words.full(weights.all).replace(/, [\d.]+%$/, '') +
		(isDiff ? '' : `, over ${new Words(weights, 'time').cost(duration)}`);
	byId('verdict').hidden = !text;
	byId('verdict').classList.toggle('poor', Number(text.match(/([\d.]+)%/)?.[1]) < POOR_PERCENT);
	byId('wholeness').textContent = (isOfSeveral ? 'All events: ' : '') + paragraphs[0];
	byId('verdict-text').textContent = paragraphs.slice(1).join('\n\n');
	byId('warnings').replaceChildren(...warnings.map(warning => element('div', '', warning)));
}

function search() {
	graph.matches = null;
	byId('matched').textContent = '';
	if (!state.search)
		return;

	try {
		const [, byFile, query] = state.search.match(/^(file:)?(.*)$/s);
		const test = matcher(query);

		graph.matches = functions.map(func => (
			byFile ? test(func.dso) : test(func.name) || test(func.short)));
	} catch {
		byId('matched').textContent = 'That is no regular expression.';
		return;
	}

	const sums = weights.through(graph.matches);

	byId('matched').textContent = sums.width ? `Matched: ${graph.words.full(sums)}` : 'No match';
}

/** @param {Sums} sums */
const rank = sums => isDiff ? Math.abs(sums.change) : sums.width;

/**
 * @param {Sums} sums
 * @param {number} most The rank that fills the bar.
 */
function costCell(sums, most) {
	const cell = element('td', 'cost', graph.words.brief(sums));

	cell.style.setProperty('--bar', percent(rank(sums), most));
	if (isDiff && !sums.isNoise)
		cell.classList.add(sums.change > 0 ? 'more-text' : 'less-text');
	return cell;
}

function drawTable() {
	const by = state.sort === 'total' ? 'total' : 'self';
	const listed = weights.byFunction
		.filter(({ func, total }) => total.width && (!graph.matches || graph.matches[func.id]))
		.sort((a, b) => rank(b[by]) - rank(a[by]) || rank(b.total) - rank(a.total));
	const most = listed.reduce((max, row) => Math.max(max, rank(row.self), rank(row.total)), 0);
	const head = element('tr'), body = element('tbody');

	for (const [sort, title] of [['self', 'Self'], ['total', 'Inclusive']]) {
		const button = element('button', '', title);

		button.setAttribute('aria-pressed', String(sort === by));
		button.onclick = () => go({ sort });
		head.appendChild(element('th', 'cost')).append(button);
	}
	head.append(element('th', '', listed.length > TABLE_ROWS ?
			    `Function (${TABLE_ROWS} of ${grouped(listed.length)}; search for others)` :
			    'Function'),
		    element('th', '', 'File'));

	for (const { func, self, total } of listed.slice(0, TABLE_ROWS)) {
		const row = body.appendChild(element('tr'));
		const name = element('td', '', func.short), swatch = element('span', 'swatch');

		paintFunction(swatch, func);
		name.prepend(swatch);
		row.append(costCell(self, most), costCell(total, most), name,
			   element('td', 'faint', baseName(func.dso)));
		row.title = `${func.name}\n${func.dso}`;
		row.tabIndex = 0;
		row.onclick = () => focusOn(func, 'up');
	}
	byId('table').replaceChildren(head, body);
}

function drawGraph() {
	const func = graph.chosen?.func;
	const role = view.root.func && (view.isInverted ? 'Callers' : 'Callees');

	byId('callers').disabled = byId('callees').disabled = !func;
	byId('chosen-name').textContent = func ? func.name : 'Click a frame to zoom.';
	byId('callers').setAttribute('aria-pressed', String(role === 'Callers'));
	byId('callees').setAttribute('aria-pressed', String(role === 'Callees'));
	graph.draw();
}

/** @param {State} old What was shown before, or null. */
function showView(old) {
	/** @param {(keyof State)[]} keys */
	const changed = (...keys) => !old || keys.some(key => old[key] !== state[key]);
	const isNewChoice = changed('thread', 'event', 'measure');

	if (isNewChoice) {
		const isChosen = threadKeys.map(keys => keys.includes(state.thread));

		weights = new Weights(entry => isChosen[entry.thread] ? widthOf(entry) : 0);
		graph.words = new Words(weights, chosenUnit());
		fillMenus();
		showHead();
	}
	if (isNewChoice || changed('search'))
		search();
	if (state.view === 'table') {
		drawTable();
		if (changed('view'))
			byId('scroller').scrollTop = 0;
		return;
	}

	if (isNewChoice || changed('view', 'focus'))
		view = new View(weights, state.view === 'up', functions[parseInt(state.focus)]);
	if (isNewChoice || changed('view', 'focus', 'zoom')) {
		const zoomed = view.find(state.zoom.split('.').map(id => parseInt(id, 36)));

		graph.layOut(zoomed);
		if (graph.chosen !== zoomed)
			byId('scroller').scrollTop = (zoomed.depth - 3) * ROW_HEIGHT;
		graph.chosen = zoomed;
	}
	drawGraph();
}

function applyTheme() {
	document.documentElement.dataset.theme = state.theme || (darkMedia.matches ? 'dark' : 'light');
}

function show() {
	const old = state;

	state = { ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) };
	if (JSON.stringify(old) === JSON.stringify(state))
		return;

	applyTheme();
	byId('tip').hidden = true;
	byId('graph').hidden = byId('chosen').hidden = state.view === 'table';
	byId('table').hidden = state.view !== 'table';
	byId('reset').disabled = !state.zoom && !state.focus && !state.search;
	if (byId('search').value !== state.search)
		byId('search').value = state.search;
	for (const button of byId('views').querySelectorAll('button'))
		button.setAttribute('aria-pressed', String(button.dataset.view === state.view));
	showView(old);
}

/**
 * @param {Place} place
 * @param {number} x
 * @param {number} y
 */
function showTip(place, x, y) {
	const tip = byId('tip');

	tip.replaceChildren(...(!place.narrow ? graph.words.describe(place.box) :
		[element('div', '', `${grouped(place.narrow)} more, too narrow to draw. Zoom in.`)]));
	tip.hidden = false;

	const below = y + 16, fits = below + tip.offsetHeight < innerHeight;

	tip.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - tip.offsetWidth - 4))}px`;
	tip.style.top = `${fits ? below : Math.max(4, y - 16 - tip.offsetHeight)}px`;
}

/** @param {Box} box Choose it by keyboard. */
function choose(box) {
	const place = graph.places.get(box);

	if (!place)
		return;
	graph.chosen = box;
	graph.reveal(box);
	drawGraph();

	const { left, top } = byId('graph').getBoundingClientRect();

	showTip(place, left + place.left, top + (box.depth + 0.5) * ROW_HEIGHT);
}

/** @param {string} name */
function switchView(name) {
	go({ view: name, zoom: '', focus: name === state.view ? '' : state.focus });
}

function undo() {
	go(state.search ? { search: '' } : state.zoom ? { zoom: '' } : { focus: '' });
}

function switchTheme() {
	go({ theme: document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark' }, false);
}

/** @type {Object<string, () => void>} */
const PAGE_KEYS = {
	'/': () => { byId('search').focus(); byId('search').select(); },
	'?': () => byId('help').showModal(),
	1: () => switchView('down'),
	2: () => switchView('up'),
	3: () => switchView('table'),
	d: switchTheme,
	Escape: undo,
};

/** @param {string} key */
const move = key => choose(graph.neighbour(graph.chosen, key) || graph.chosen);

/** @type {Object<string, (key: string) => void>} */
const GRAPH_KEYS = {
	ArrowUp: move,
	ArrowDown: move,
	ArrowLeft: move,
	ArrowRight: move,
	Home: () => choose(graph.zoomed),
	End: () => choose(graph.deepest(graph.chosen)),
	Enter: () => zoomTo(graph.chosen),
	Backspace: () => {
		zoomTo(graph.zoomed.parent || graph.zoomed);
		choose(graph.zoomed);
	},
	c: () => focusOn(graph.chosen.func, 'up'),
	e: () => focusOn(graph.chosen.func, 'down'),
};

/** @type {Object<string, () => void>} */
const TABLE_KEYS = {
	ArrowUp: () => focusedRow()?.previousElementSibling?.focus(),
	ArrowDown: () => (focusedRow()?.nextElementSibling || focusedRow() ||
			  byId('table').querySelector('tbody').rows[0])?.focus(),
	Enter: () => focusedRow()?.click(),
};

/** @returns {HTMLElement & {previousElementSibling: HTMLElement, nextElementSibling: HTMLElement}} */
function focusedRow() {
	return document.activeElement.closest('tbody tr');
}

/** @type {Object<string, () => void>} */
const SEARCH_KEYS = {
	Enter: () => state.view !== 'table' && choose(graph.nextMatch()),
	ArrowDown: () => state.view === 'table' ? TABLE_KEYS.ArrowDown() : byId('graph').focus(),
	Escape: () => {
		go({ search: '' }, false);
		byId('search').blur();
	},
};

document.onkeydown = event => {
	const { tagName } = /** @type {HTMLElement} */ (event.target);
	const isTheirs = tagName === 'SELECT' || byId('help').open ||
			 (event.key === 'Enter' && ['BUTTON', 'SUMMARY'].includes(tagName));
	const action = tagName === 'INPUT' ? SEARCH_KEYS[event.key] :
		PAGE_KEYS[event.key] || (state.view === 'table' ? TABLE_KEYS : GRAPH_KEYS)[event.key];

	if (!action || isTheirs || event.ctrlKey || event.metaKey || event.altKey)
		return;

	event.preventDefault();
	// Or Enter would go on to press the button that was last clicked.
	if (tagName === 'BUTTON')
		byId('graph').focus({ preventScroll: true });
	action(event.key);
};

byId('graph').onclick = event => {
	const place = graph.placeAt(event);

	if (place && event.shiftKey)
		focusOn(place.box.func, 'up');
	else if (place)
		zoomTo(place.box);
};
byId('graph').onmousemove = event => {
	const place = graph.placeAt(event);

	byId('tip').hidden = true;
	if (place)
		showTip(place, event.clientX, event.clientY);
};
byId('graph').onmouseleave = byId('graph').onwheel = () => { byId('tip').hidden = true; };
byId('scroller').onscroll = () => state.view !== 'table' && graph.draw();
new ResizeObserver(() => {
	if (state.view !== 'table') {
		if (graph.rows[0][0].width !== byId('graph').clientWidth)
			graph.layOut(graph.zoomed);
		graph.chosen = graph.places.has(graph.chosen) ? graph.chosen : graph.zoomed;
		graph.draw();
	}
}).observe(byId('scroller'));

for (const button of byId('views').querySelectorAll('button'))
	button.onclick = () => switchView(button.dataset.view);
for (const id of ['thread', 'event', 'measure'])
	byId(id).onchange = () => go({ [id]: byId(id).value });
byId('search').oninput = () => go({ search: byId('search').value }, false);
byId('reset').onclick = () => go({ zoom: '', focus: '', search: '' });
byId('callers').onclick = () => GRAPH_KEYS.c('');
byId('callees').onclick = () => GRAPH_KEYS.e('');
byId('keys').onclick = PAGE_KEYS['?'];
byId('theme').onclick = switchTheme;
darkMedia.onchange = applyTheme;
window.onhashchange = show;

for (const [className, meaning] of isDiff ?
     [['more', 'costs more'], ['less', 'costs less'], ['same', 'within noise'],
      ['inferred', 'inferred']] :
     [['user', 'user'], ['inlined', 'inlined'], ['kernel', 'kernel'], ['generated', 'generated'],
      ['wait', 'waiting'], ['inferred', 'inferred'], ['missing', 'frames missing']]) {
	byId('legend').appendChild(element('span', '', meaning))
		.prepend(element('span', `swatch ${className}`));
}
if (isDiff)
	byId('legend').prepend(element('span', '', 'Width is both costs together.'));

byId('title').textContent = data.recordings.map(({ path }) => path).join(' \u2192 ');
document.title = `${byId('title').textContent} \u2013 flame graph`;
show();
