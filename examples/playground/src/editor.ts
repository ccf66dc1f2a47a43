// A CodeMirror editor for shaders, which can mark lines and show errors in place.
import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState, StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import type { Diagnostic } from "shaderport";

const KEYWORD =
  /^(if|else|for|while|do|loop|continuing|switch|case|default|break|continue|return|discard|struct|const|static|in|out|inout|uniform|buffer|shared|groupshared|layout|attribute|varying|precision|cbuffer|register|fn|let|var|override|enable|true|false)$/;
const TYPE =
  /^(void|array|atomic|ptr|[fiu](16|32)|[biud]?(vec|mat)\d\w*|(bool|u?int|float|half)(\d(x\d)?)?|[iu]?(sampler|image)(\d\w*|Cube\w*|_\w+)?|texture(\d|_)\w*|(RW)?(Texture\w+|\w*Buffer)|Sampler\w*State)$/;

/** GLSL, HLSL and WGSL are alike enough to be coloured by one set of rules. */
const shaders = StreamLanguage.define<{ inComment: boolean }>({
  startState: () => ({ inComment: false }),
  token(stream, state) {
    if (state.inComment || stream.match("/*")) {
      state.inComment = !stream.match(/.*?\*\//);
      if (state.inComment) stream.skipToEnd();
      return "comment";
    }
    if (stream.match(/\/\/.*/)) return "comment";
    if (stream.match(/[#@]\s*\w+/)) return "meta";
    if (stream.match(/\.?\d[\w.]*/)) return "number";
    if (!stream.match(/\w+/)) stream.next();
    return KEYWORD.test(stream.current()) ? "keyword" : TYPE.test(stream.current()) ? "typeName" : null;
  },
  languageData: { commentTokens: { line: "//" } },
});

/** On a change that the page made, and not the visitor. */
const byPage = Annotation.define<true>();
const setMatched = StateEffect.define<DecorationSet>();
const matched = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (known, { effects, changes }) => effects.find((effect) => effect.is(setMatched))?.value ?? known.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

export interface Listeners {
  /** Without it the text cannot be edited. */
  onEdit?: () => void;
  /** The pointer is over a line, or the caret was put on one. Lines count from 1. */
  onLine: (line: number, isCaret: boolean) => void;
}

export class Editor {
  private readonly view: EditorView;

  constructor(parent: HTMLElement, label: string, { onEdit, onLine }: Listeners) {
    const extensions = [
      basicSetup,
      shaders,
      syntaxHighlighting(classHighlighter),
            matched,
      EditorView.lineWrapping,
      onEdit ? lintGutter() : EditorState.readOnly.of(true),
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.domEventHandlers({
        mousemove: (event, view) => onLine(view.state.doc.lineAt(view.posAtCoords(event, false)).number, false),
      }),
      EditorView.updateListener.of(({ transactions, docChanged, selectionSet, state }) => {
        if (transactions.some((transaction) => transaction.annotation(byPage))) return;
        if (docChanged) onEdit?.();
        else if (selectionSet) onLine(state.doc.lineAt(state.selection.main.head).number, true);
      }),
    ];
    this.view = new EditorView({ parent, extensions });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  set text(insert: string) {
    const changes = { from: 0, to: this.view.state.doc.length, insert };
    if (insert !== this.text) this.view.dispatch({ changes, annotations: byPage.of(true) });
  }

  /** `lines` are in order. With `reveal`, it scrolls to the first. */
  match(lines: number[], reveal: boolean): void {
    const { doc } = this.view.state;
    const starts = lines.filter((line) => line <= doc.lines).map((line) => doc.line(line).from);
    const marks = Decoration.set(starts.map((start) => Decoration.line({ class: "matched" }).range(start)));
    this.view.dispatch({ effects: setMatched.of(marks) });
    if (!reveal || starts.length === 0) return;
    // The editor's own way would scroll the page too, which hides the caret in a narrow window.
    const [{ top, bottom }, { scrollDOM }] = [this.view.lineBlockAt(starts[0]), this.view];
    const isInSight = top >= scrollDOM.scrollTop && bottom <= scrollDOM.scrollTop + scrollDOM.clientHeight;
    if (!isInSight) scrollDOM.scrollTop = top - scrollDOM.clientHeight / 3;
  }

  /** Underlines the word at which each one starts. */
  showDiagnostics(diagnostics: Diagnostic[]): void {
    const { state } = this.view;
    const placed = diagnostics.flatMap(({ severity, message, location }) => {
      if (!location || location.line > state.doc.lines) return [];
      const line = state.doc.line(location.line);
      const from = line.from + Array.from(line.text).slice(0, location.column - 1).join("").length;
      return { from, to: Math.max(state.wordAt(from)?.to ?? 0, Math.min(from + 1, line.to)), severity, message };
    });
    this.view.dispatch(setDiagnostics(state, placed));
  }
}
