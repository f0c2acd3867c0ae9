import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

export default defineConfig(
  { ignores: ['dist', 'build', 'release', 'test-results'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { files: ['renderer/**'], extends: [reactHooks.configs.flat.recommended] },
  { files: ['**/*.js'], languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } } },
);
