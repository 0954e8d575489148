// Recognising a key that is pressed with Ctrl or Cmd.

/**
 * A letter in lower case, whatever Caps Lock and the keyboard's alphabet; or the name of a key.
 * @param {KeyboardEvent} event
 */
export function keyOf({ key, code }) {
    if (/^[A-Z]$/i.test(key)) {
        return key.toLowerCase();
    }
    return /^\p{L}$/u.test(key) && code.startsWith("Key") ? code.slice(3).toLowerCase() : key;
}
