// For the type checker: the globals that codemirror.js and xterm.js leave.
import "codemirror";
import "codemirror/addon/comment/comment";
import "codemirror/addon/edit/closebrackets";
import "codemirror/addon/edit/matchbrackets";
import "codemirror/addon/selection/active-line";
import "codemirror/mode/meta";

declare global {
    namespace xterm {
        /** The part of the interface that the editor uses. */
        class Terminal {
            constructor(options: object);
            readonly element: HTMLElement;
            readonly textarea: HTMLTextAreaElement;
            readonly rows: number;
            readonly cols: number;
            /** From version 4. */
            onData?: (listener: (keys: string) => void) => void;
            /** Until version 4. */
            on(event: "data", listener: (keys: string) => void): void;
            attachCustomKeyEventHandler(handler: (event: KeyboardEvent) => boolean): void;
            clearSelection(): void;
            dispose(): void;
            focus(): void;
            hasSelection(): boolean;
            open(parent: HTMLElement): void;
            resize(columns: number, rows: number): void;
            scrollLines(amount: number): void;
            scrollPages(amount: number): void;
            scrollToBottom(): void;
            scrollToTop(): void;
            write(output: string): void;
        }
    }
}
