import { zh } from "./zh";

export type Message = keyof typeof zh;

/** The message in the page's language, with its `{placeholders}` filled in. */
export function t(message: Message, values: Record<string, string | number> = {}): string {
  const template = document.documentElement.lang.startsWith("zh") ? zh[message] : message;
  return template.replace(/\{(\w+)\}/g, (_whole, name) => String(values[name]));
}
