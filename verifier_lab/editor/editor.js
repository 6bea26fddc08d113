// CodeMirror, set up for our pages. It knows nothing of the page around it, except the colours of board/assets.py.

const { EditorState, StateEffect, StateField } = require("@codemirror/state");
const { Decoration, EditorView, keymap, lineNumbers } = require("@codemirror/view");
const { HighlightStyle, Language, bracketMatching, defineLanguageFacet, indentUnit, syntaxHighlighting } = require("@codemirror/language");
const commands = require("@codemirror/commands");
const { python } = require("@codemirror/lang-python");
const { yamlFrontmatter } = require("@codemirror/lang-yaml");
const { tags } = require("@lezer/highlight");

const UNDO_STEPS = 200;
const SAVED_FIELDS = { history: commands.historyField };

const markdown = new Language(defineLanguageFacet(), require("@lezer/markdown").parser, [], "markdown");
const LANGUAGES = {
  text: [],
  agent: [yamlFrontmatter({ content: markdown }), lineNumbers()],
  // Here Tab indents. Escape and then Tab moves on.
  python: [python(), indentUnit.of("    "), keymap.of([commands.indentWithTab]), bracketMatching(), lineNumbers()],
};

/** The line of an error, which is marked until the text changes. */
const markLine = StateEffect.define();
const markedLine = StateField.define({
  create: () => Decoration.none,
  update(marks, change) {
    const marked = change.effects.find(effect => effect.is(markLine));
    if (marked) return Decoration.set(Decoration.line({ class: "cm-marked" }).range(marked.value));
    return change.docChanged ? Decoration.none : marks;
  },
  provide: field => EditorView.decorations.from(field),
});

const HIGHLIGHTS = HighlightStyle.define([
  { tag: [tags.propertyName, tags.keyword], color: "var(--accent)", fontWeight: "600" },
  { tag: [tags.string, tags.monospace], color: "var(--teal)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--purple)" },
  { tag: tags.comment, color: "var(--quiet)", fontStyle: "italic" },
  { tag: [tags.meta, tags.processingInstruction], color: "var(--purple)" },
  { tag: [tags.heading, tags.strong], fontWeight: "700" },
  { tag: tags.emphasis, fontStyle: "italic" },
]);

const THEME = EditorView.theme({
  "&": { height: "100%", color: "var(--text)", background: "var(--wash)" },
  "&.cm-focused": { outline: "none" }, // the parent shows the focus, since it may have round corners
  ".cm-scroller": { font: "inherit", overflow: "auto" },
  ".cm-content": { padding: "0.6em 0", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 0.6em" },
  ".cm-marked": { background: "var(--bad-wash)", boxShadow: "inset 4px 0 var(--bad)" },
  ".cm-gutters": { color: "var(--quiet)", background: "var(--wash)", borderColor: "var(--line)" },
});

/** A change from one text to another, as one step of Undo. What is the same at both ends stays, and the cursor with it. */
function step(state, text) {
  const old = state.doc.toString();
  const shortest = Math.min(old.length, text.length);
  let [start, end] = [0, 0];
  while (start < shortest && old[start] === text[start]) start++;
  while (start + end < shortest && old.at(-1 - end) === text.at(-1 - end)) end++;
  const changes = { from: start, to: old.length - end, insert: text.slice(start, text.length - end) };
  return state.update({ changes, annotations: commands.isolateHistory.of("full") });
}

export class Editor {
  /** It fills `parent`. `label` is what a screen reader calls it. Call `open` next. */
  constructor(parent, { label, language = "text", onChange }) {
    this.extensions = [
      commands.history({ minDepth: UNDO_STEPS }),
      keymap.of([...commands.standardKeymap, ...commands.historyKeymap]), // Tab is not bound, so it moves on
      LANGUAGES[language],
      syntaxHighlighting(HIGHLIGHTS),
      THEME,
      markedLine,
      EditorState.tabSize.of(2),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorView.updateListener.of(update => update.docChanged && onChange()),
    ];
    this.view = new EditorView({ parent });
  }

  /** Show `text`. Undo goes back through `earlier`, last first, and then through what `save` gave as `saved`. */
  open({ text, earlier = [], saved = null }) {
    let state = this.restored(saved) ?? EditorState.create({ doc: earlier[0] ?? text, extensions: this.extensions });
    const texts = [...earlier, text];
    // A new step would drop what can be redone. Nobody typed this step, so that is first put within reach of Undo.
    if (texts.some(each => each !== state.doc.toString())) {
      while (commands.redo({ state, dispatch: redone => (state = redone.state) }));
    }
    for (const each of texts) state = step(state, each).state;
    this.view.setState(state);
  }

  /** The text, the cursor and every step of Undo and Redo, as plain data. */
  save() {
    return this.view.state.toJSON(SAVED_FIELDS);
  }

  restored(saved) {
    try {
      return EditorState.fromJSON(saved, { extensions: this.extensions }, SAVED_FIELDS);
    } catch {
      return null;
    }
  }

  get text() {
    return this.view.state.doc.toString();
  }

  get canUndo() {
    return commands.undoDepth(this.view.state) > 0;
  }

  get canRedo() {
    return commands.redoDepth(this.view.state) > 0;
  }

  undo() {
    commands.undo(this.view);
  }

  redo() {
    commands.redo(this.view);
  }

  replace(text) {
    this.view.dispatch(step(this.view.state, text));
  }

  markLine(number) {
    const { doc } = this.view.state;
    const { from } = doc.line(Math.min(number, doc.lines));
    this.view.dispatch({ effects: [markLine.of(from), EditorView.scrollIntoView(from)] });
  }

  focus(cursor) {
    if (cursor !== undefined) this.view.dispatch({ selection: { anchor: cursor }, scrollIntoView: true });
    this.view.focus();
  }

  close() {
    this.view.destroy();
  }
}
