// A binding is the getter and setter through which a form field edits one value of the flow.
// Bindings nest, and some hide a shorthand that the flow language allows.

/** Setting `undefined` removes the value. @typedef {{ id: string, get: () => unknown, set: (value: unknown) => void }} Binding */
/** @typedef {Omit<Binding, "get"> & { get: () => unknown[] }} ListBinding */

/** @param {unknown} value @returns {value is Record<string, unknown>} */
export const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);
/** A draft may hold anything where a map belongs. @param {unknown} value */
export const mapOf = (value) => (isMap(value) ? value : {});

/** @param {Binding} parent @param {string} key @returns {Binding} */
export function bindKey(parent, key) {
  const map = () => mapOf(parent.get());
  return {
    id: `${parent.id}/${key}`,
    get: () => (Object.hasOwn(map(), key) ? map()[key] : undefined),
    set: (value) =>
      parent.set(
        Object.fromEntries(Object.entries({ ...map(), [key]: value }).filter(([, kept]) => kept !== undefined)),
      ),
  };
}

/** @param {ListBinding} list @param {number} index @returns {Binding} */
export function bindItem(list, index) {
  return {
    id: `${list.id}/${index}`,
    get: () => list.get()[index],
    set: (value) => list.set(list.get().with(index, value ?? "")),
  };
}

/** A list that may be written as its one item. @param {Binding} binding @returns {ListBinding} */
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
      const [was, [first, ...others]] = [binding.get(), Object.entries(mapOf(record))];
      const staysShort = isShort(was) || Object.keys(mapOf(was)).length === 0;
      const isAlone = first?.[0] === keys[0] && !others.length && !Array.isArray(first[1]);
      binding.set(staysShort && isAlone ? first[1] : record);
    },
  };
}

/** Clearing the field writes empty text, and keeps the key. @param {Binding} binding @returns {Binding} */
export function neverRemoved(binding) {
  return { ...binding, set: (value) => binding.set(value ?? "") };
}
