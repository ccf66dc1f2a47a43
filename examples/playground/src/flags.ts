// The options, spelt as the command's flags, since that is how errors name them.
import type { Diagnostic, Language, Options } from "shaderport";

export interface Flags extends Options {
  language?: Language;
  /** The HLSL functions to translate: one for each text, or one or two of a lone text. */
  entries: string[];
}

/** What a message leaves for its reader to fill in, and a first guess. */
const BLANKS = { VALUE: "1", FORMAT: "rgba16float" };

export function parseFlags(text: string): Flags {
  const flags: Flags = { entries: [] };
  const words = text.replaceAll(/(?<!\S)(-[DE](?=\S)|--[\w-]+(?==))=?/g, "$1 ").match(/\S+/g) ?? [];
  while (words.length > 0) {
    const flag = words.shift();
    const value = (): string => words.shift() ?? fail(`\`${flag}\` needs a value`);
    const setting = (otherwise?: string): [string, string] => {
      const [name, given = otherwise] = value().split(/=(.*)/);
      return [name, given ?? fail(`\`${flag}\` takes NAME=VALUE`)];
    };
    const adding = <T>(known: Record<string, T> | undefined, [name, given]: [string, T]) => ({ ...known, [name]: given });
    if (flag === "-D") flags.defines = adding(flags.defines, setting("1"));
    else if (flag === "-E") flags.entries.push(...value().split(","));
    else if (flag === "--language") flags.language = value() as Language;
    else if (flag === "--feature") (flags.features ??= []).push(...value().split(","));
    else if (flag === "--allow") (flags.allow ??= []).push(...value().split(","));
    else if (flag === "--sampler") flags.samplers = adding(flags.samplers, setting());
    else if (flag === "--image-format") flags.imageFormats = adding(flags.imageFormats, setting());
    else if (flag === "--limit") {
      const [name, count] = setting();
      flags.limits = adding(flags.limits, [name, Number(count)]);
    } else if (flag === "--group") flags.group = Number(value());
    else fail(`\`${flag}\` is no option here. The options are -D, -E, --language, --feature, --allow, --sampler, --image-format, --limit and --group`);
  }
  return flags;
}

function fail(cause: string): never {
  throw new TypeError(cause);
}

/** The flags that a message's help names. */
export function namedFlags({ text }: Diagnostic): string[] {
  const help = text.split("\n").filter((line) => /^\s*= help:/.test(line)).join("\n");
  const named = help.match(/(?<=`)(--(allow|feature|sampler|image-format|limit|language)|-E) (?!NAME`)[^`\s]+(?=`)|-D\w+(=[\w.]+)?/g) ?? [];
  return [...new Set(named)].map((flag) => flag.replace(/(?<==)(VALUE|FORMAT)$/, (blank) => BLANKS[blank as keyof typeof BLANKS]));
}
