// Storage may be disabled or full. The page then works without persistence.
const createStorage = (area) => ({
  get(name) {
    try {
      return JSON.parse(window[area].getItem(location.pathname + name));
    } catch {
      return null;
    }
  },
  set(name, value) {
    try {
      window[area].setItem(location.pathname + name, JSON.stringify(value));
    } catch {}
  },
});

export const persistentStorage = createStorage("localStorage");
export const tabStorage = createStorage("sessionStorage");
