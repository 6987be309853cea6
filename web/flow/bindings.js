// A binding is the getter and setter through which a form field edits one value of the flow.
// Bindings nest, and some hide a shorthand that the flow language allows.

/** Writing `undefined` removes it. @typedef {{ id: string, get: () => any, set: (value: any) => void }} Binding */

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {Binding} parent @param {string} key @returns {Binding} */
export function bindKey(parent, key) {
  const map = () => (isMap(parent.get()) ? parent.get() : {});
  return {
    id: `${parent.id}/${key}`,
    get: () => (Object.hasOwn(map(), key) ? map()[key] : undefined),
    set: (value) =>
      parent.set(
        Object.fromEntries(Object.entries({ ...map(), [key]: value }).filter(([, kept]) => kept !== undefined)),
      ),
  };
}

/** @param {Binding} list @param {number} index @returns {Binding} */
export function bindItem(list, index) {
  return {
    id: `${list.id}/${index}`,
    get: () => list.get()[index],
    set: (value) => list.set(list.get().with(index, value ?? "")),
  };
}

/** A list that may be written as its one item. @param {Binding} binding @returns {Binding} */
export function asList(binding) {
  return { ...binding, get: () => [binding.get() ?? []].flat() };
}

/** A record that may be written as the value of its first key. @param {Binding} binding @param {string[]} keys @returns {Binding} */
export function asRecord(binding, keys) {
  /** @param {unknown} value */
  const isShort = (value) =>
    !isMap(value) ||
    (Object.keys(value).length > 0 && Object.keys(value).every((key) => key.length === 2 && !keys.includes(key)));
  return {
    id: binding.id,
    get() {
      const value = binding.get();
      if (value == null || value === true) return {};
      return isShort(value) ? { [keys[0]]: value } : value;
    },
    set(record) {
      const [was, given] = [binding.get(), Object.keys(record)];
      const staysShort = isShort(was) || Object.keys(was).length === 0;
      binding.set(
        staysShort && given.length === 1 && given[0] === keys[0] && !Array.isArray(record[keys[0]])
          ? record[keys[0]]
          : record,
      );
    },
  };
}

/** Clearing the field writes empty text, and keeps the key. @param {Binding} binding @returns {Binding} */
export function neverRemoved(binding) {
  return { ...binding, set: (value) => binding.set(value ?? "") };
}
