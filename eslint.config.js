import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const parsesHtml = /^(innerHTML|outerHTML|insertAdjacentHTML|srcdoc)$/;

export default defineConfig(
  { ignores: ["build/", "build-*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error", "no-eval": "error" } },
  { files: ["**/*.ts"], extends: [typescript.configs.recommended] },
  { ignores: ["ui/**"], languageOptions: { globals: globals.node } },
  {
    files: ["ui/**/*.js", "tests/browser/**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-syntax": [
        "error",
        {
          selector: `MemberExpression[property.name=${parsesHtml}]`,
          message: "Names, prompts and contents must stay text: build elements instead.",
        },
      ],
    },
  },
);
