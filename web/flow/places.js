// A place is a value that a field reads and writes. Each view hides one of the ways in which a flow may abbreviate.

/** Writing `undefined` removes it. @typedef {{ id: string, get: () => any, set: (value: any) => void }} Place */

/** @param {unknown} value @returns {value is Record<string, any>} */
export const isMap = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @param {Place} parent @param {string} key @returns {Place} */
export function keyOf(parent, key) {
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

/** @param {Place} list @param {number} index @returns {Place} */
export function itemOf(list, index) {
  return {
    id: `${list.id}/${index}`,
    get: () => list.get()[index],
    set: (value) => list.set(list.get().with(index, value ?? "")),
  };
}

/** A list that may be written as its one item. @param {Place} place @returns {Place} */
export function asList(place) {
  return { ...place, get: () => [place.get() ?? []].flat() };
}

/** A record that may be written as the value of its first key. @param {Place} place @param {string[]} keys @returns {Place} */
export function asRecord(place, keys) {
  /** @param {unknown} value */
  const isShort = (value) =>
    !isMap(value) ||
    (Object.keys(value).length > 0 && Object.keys(value).every((key) => key.length === 2 && !keys.includes(key)));
  return {
    id: place.id,
    get() {
      const value = place.get();
      if (value == null || value === true) return {};
      return isShort(value) ? { [keys[0]]: value } : value;
    },
    set(record) {
      const [was, given] = [place.get(), Object.keys(record)];
      const staysShort = isShort(was) || Object.keys(was).length === 0;
      place.set(
        staysShort && given.length === 1 && given[0] === keys[0] && !Array.isArray(record[keys[0]])
          ? record[keys[0]]
          : record,
      );
    },
  };
}

/** The same place, with an empty value in the stead of none. @param {Place} place @returns {Place} */
export function kept(place) {
  return { ...place, set: (value) => place.set(value ?? "") };
}
